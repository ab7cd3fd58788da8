"""Which dialogue acts are in this message?"""
