"""Limits on a file, each well above what a real shop needs. Exceeding one stops the read with an error."""

MAX_FILE_BYTES = 4 * 2**30  # after decompression; a million raw Amazon listings take about 3 GB
MAX_COMPRESSION_RATIO = 500  # real catalogs compress 4 to 30 times
COMPRESSION_CHECK_MIN_BYTES = 32 * 2**20  # smaller content may have any ratio
MAX_ROW_COUNT = 5_000_000  # non-blank rows of delimited text
MAX_FIELD_LENGTH = 1_000_000
MAX_FIELD_TAG_COUNT = 20_000  # HTML tags in one field
MAX_NESTING_DEPTH = 32  # of JSON and XML
MAX_COLUMN_COUNT = 5_000
MAX_SHEET_CELL_COUNT = 50_000_000  # the workbook library allocates empty cells too
MAX_COMBINATION_COUNT = 2_048  # variants that one row may expand to
