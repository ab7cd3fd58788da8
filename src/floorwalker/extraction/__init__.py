"""Which terms, attribute values and doc values does each product have?"""
