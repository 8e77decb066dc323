"""English words that say what a column holds, in the singular."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


IDENTIFYING = _words("id key pk fk sk uuid guid ref identifier code cd")
NUMBERING = _words("no nr num nbr number")
POSTAL = _words("zip zipcode postcode postal postalcode")
CODES = POSTAL | _words(
    "fips iso sku ean upc isbn issn ssn vin iban phone telephone fax"
    " serial barcode abbreviation abbr abbrev iata icao"
)
CLASSES = _words(
    "type kind class category status flag group cluster label zone district ward region state"
    " country brand genre"
)
LABELS = _words("name title label")
PROSE = _words("note comment description remark text summary narrative detail message review memo")
ROW_NUMBERS = _words("row rowid rownum index idx unnamed column")
PERIODS = _words("year yr season quarter month week day hour period date time")
SEQUENCES = _words("line seq sequence version revision step position round lap item")
MEASURES = PERIODS | _words(
    "count cnt total sum amount amt qty quantity price cost fee rate ratio percent percentage pct"
    " age size length width height weight depth area volume population score rating rank ranking"
    " level value salary income budget revenue sale capacity duration distance speed minute"
    " second point avg average mean min max elevation latitude longitude temperature balance"
)
ENDING_IN_ID = _words(
    "acid amid android arid asteroid avoid bid covid fluid grid humid hybrid invalid kid laid lid"
    " lipid liquid madrid medicaid mid orchid paid prepaid pyramid raid rapid rigid said solid"
    " squid steroid thyroid unpaid valid vivid void"
)

# A `manager_id` names no table, but says what kind of table it points to.
STAFF_ROLES = _words(
    "manager mgr supervisor boss report rep representative agent advisor adviser head lead leader"
    " mentor assignee assigned owner author creator approver reviewer inspector technician"
    " salesperson by"
)
STAFF = _words("employee emp staff personnel worker faculty user person")
RELATIVES = _words(
    "parent child previous prev next predecessor successor prereq prerequisite mother father"
    " spouse friend follower source target src dst duplicate reply"
)
