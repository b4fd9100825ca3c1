"""The extensions that each kind of result can be written under."""

TABLE_FORMATS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
REPORT_FORMATS = (*TABLE_FORMATS, ".html")
TRACE_FORMATS = (*REPORT_FORMATS, ".gexf", ".graphml", ".xml")
EDITION_FORMATS = (*REPORT_FORMATS, ".xml")
