"""The SQL views, each after those that it builds on. docs/coverage.md says what their columns mean.

A count that nobody knows is null, never zero.
"""

PAGES_A_DOCUMENT, PAGES_A_FOLDER, PAGES_A_BOX = 3, 60, 1000
# The pages assumed for each unit of an extent. The first unit that an extent names is used.
_UNITS = {
    r"pages?|pp|p|leaves|leaf|sheets?|frames?": 1,
    r"items?|documents?|letters?|pieces?": PAGES_A_DOCUMENT,
    r"photographs?|photographic prints?|prints?|negatives?|slides?|maps?|drawings?|postcards?": 1,
    r"(?:linear|lin\.?|cubic|cu\.?) ?(?:feet|foot|ft)|lf|cf": 2500,
    r"(?:linear|lin\.?) ?(?:inches|inch|in)": 200,
    r"(?:linear|lin\.?|shelf) ?(?:met(?:re|er)s?|m)|m of": 8000,
    r"cm of": 80,
    r"folders?|files?": PAGES_A_FOLDER,
    r"volumes?|vols?|notebooks?|scrapbooks?|albums?": 250,
    r"cartons?|record cent(?:er|re) box(?:es)?": 2500,
    r"(?:document |manuscript |hollinger )?box(?:es)?": PAGES_A_BOX,
    r"(?:microfilm )?(?:reels?|rolls?)": 1000,
}
_PLACED = "kind IS DISTINCT FROM 'unknown'"  # records whose container is not given stand in a box that is none
_NUMBER = r"(?:^|[^\d.,])(\d[\d,]{0,10}(?:\.\d+)?|\.\d+)"
_EXTENT = "coalesce({})".format(
    ", ".join(
        rf"try_cast(replace(regexp_extract(lower(extent), '{_NUMBER} ?(?:{unit})\b', 1), ',', '') AS DOUBLE) * {pages}"
        for unit, pages in _UNITS.items()
    )
)

_DIGITIZED = f"""
SELECT document_id, box_id, container_id, collection, first_year,
       coalesce(nullif(scanned_pages, 0), pages, {PAGES_A_DOCUMENT}) AS pages,
       coalesce(nullif(scanned_pages, 0), pages) IS NULL AS estimated
FROM documents
"""

_SIZES = f"""
SELECT * EXCLUDE (pages, sized), coalesce(pages, round(sized)::BIGINT) AS held_pages,
       CASE WHEN pages IS NOT NULL THEN false
            WHEN sized IS NOT NULL THEN NOT regexp_full_match(lower(extent), '[\\d,]+ ?(pages?|pp?\\.?)')
       END AS held_estimated
FROM (
    SELECT container_id, box_id, level, kind, collection, series, box, folder, label, location, barcode, url,
           first_year, last_year, visibility, extent, pages,
           CASE WHEN extent IS NOT NULL
                THEN nullif({_EXTENT}, 0) * if(regexp_matches(lower(extent), 'portion|partial'), 0.5, 1) END AS sized
    FROM containers
)
"""

# A container with a link of its own is online whole.
_FOLDERS = """
SELECT own.* EXCLUDE (level, kind, extent), coalesce(documents, 0) AS documents,
       documents IS NOT NULL OR url IS NOT NULL AS has_scans,
       CASE WHEN url IS NULL THEN coalesce(known.pages, 0) ELSE greatest(held_pages, known.pages)
       END AS digitized_pages,
       coalesce(known.estimated, false) OR (url IS NOT NULL AND coalesce(held_estimated, true)) AS digitized_estimated
FROM container_sizes AS own
LEFT JOIN (
    SELECT container_id, count(*) AS documents, sum(pages)::BIGINT AS pages, bool_or(estimated) AS estimated
    FROM digitized_documents GROUP BY ALL
) AS known USING (container_id)
WHERE level = 'folder'
"""

# A box holds its own count of pages; or its folders', if all have one; or its extent; or else as much in each folder
# as in those that are measured.
_BOXES = """
WITH inside AS (
    SELECT box_id, count(*) AS folders, count(*) FILTER (has_scans) AS scanned,
           count(*) FILTER (documents > 0) AS folders_with_documents,
           round(avg(held_pages) * count(*))::BIGINT AS held, bool_and(held_pages IS NOT NULL) AS whole,
           bool_or(coalesce(held_estimated, true)) AS rough, sum(digitized_pages) AS done,
           bool_or(digitized_estimated) AS roughly_done
    FROM coverage_folders GROUP BY ALL
), known AS (
    SELECT box_id, count(*) AS documents, sum(pages) FILTER (NOT estimated)::BIGINT AS pages,
           sum(pages) FILTER (container_id = box_id) AS loose, bool_or(estimated) AS estimated
    FROM digitized_documents GROUP BY ALL
), joined AS (
    SELECT *, own.held_pages IS NOT NULL AND NOT (own.held_estimated AND coalesce(whole, false)) AS by_itself,
           if(by_itself, own.held_pages, held) AS size,
           coalesce(documents, 0) + coalesce(scanned, 0) > 0 OR url IS NOT NULL AS has_scans,
           nullif(coalesce(done, 0) + coalesce(loose, 0), if(has_scans, 0, -1)) AS counted,
           if(url IS NULL, counted, greatest(size, counted))::BIGINT AS digitized
    FROM container_sizes AS own LEFT JOIN inside USING (box_id) LEFT JOIN known USING (box_id) WHERE level = 'box'
)
SELECT collection, series, box, label, box_id, folders, coalesce(documents, 0) AS documents,
       coalesce(folders_with_documents, 0) AS folders_with_documents, pages, visibility, kind, location, barcode,
       first_year, last_year, has_scans, if(size IS NULL, NULL, greatest(size, digitized)) AS held_pages,
       if(size IS NULL, NULL, if(by_itself, held_estimated, rough)) AS held_estimated, digitized AS digitized_pages,
       coalesce(estimated, false) OR coalesce(roughly_done, false)
           OR (url IS NOT NULL AND coalesce(held_estimated, true)) AS digitized_estimated,
       if(size IS NULL OR digitized IS NULL, NULL, digitized / nullif(greatest(size, digitized), 0)) AS share
FROM joined
"""


def _summed(keys: str) -> str:
    """A share is of the boxes whose size is known. If only the others have scans, it is unknown."""
    return f"""
SELECT {keys}, count(*) FILTER ({_PLACED}) AS boxes,
       count(*) FILTER (documents > 0 AND {_PLACED}) AS boxes_with_documents, sum(folders)::BIGINT AS folders,
       sum(folders_with_documents)::BIGINT AS folders_with_documents, sum(documents)::BIGINT AS documents,
       sum(pages)::BIGINT AS pages, count(*) FILTER (NOT has_scans AND {_PLACED}) AS boxes_unscanned,
       count(*) - count(held_pages) AS boxes_unmeasured, sum(held_pages)::BIGINT AS held_pages,
       bool_or(held_estimated) AS held_estimated,
       nullif(sum(digitized_pages), if(bool_or(has_scans), 0, -1))::BIGINT AS digitized_pages,
       bool_or(digitized_estimated) AS digitized_estimated,
       nullif(sum(share * held_pages) / sum(held_pages) FILTER (share IS NOT NULL), if(bool_or(has_scans), 0, -1))
           AS share
FROM coverage GROUP BY ALL"""


# A table of totals speaks for a whole collection, so it comes before what the inventories add up to.
_COLLECTIONS = f"""
SELECT collection, own.* EXCLUDE (collection, held_pages, held_estimated, digitized_pages, digitized_estimated, share),
       title, CASE WHEN told IS NOT NULL THEN 'totals' WHEN held_pages IS NOT NULL THEN 'inventory' END AS held_from,
       coalesce(told, held_pages) AS held_pages, if(told IS NULL, held_estimated, true) AS held_estimated,
       coalesce(done, digitized_pages) AS digitized_pages,
       if(done IS NULL, digitized_estimated, false) AS digitized_estimated,
       CASE WHEN told IS NULL THEN share WHEN coalesce(done, digitized_pages) IS NOT NULL
            THEN least(1, coalesce(done, digitized_pages) / told) END AS share
FROM ({_summed("collection")}) AS own
FULL JOIN (
    SELECT collection, max(title) AS title, max(pages) FILTER (pages > 0) AS told,
           max(digitized_pages) FILTER (digitized_pages >= 0) AS done
    FROM totals GROUP BY ALL
) USING (collection)
"""

_TOTAL = """
SELECT count(*) AS collections, sum(boxes)::BIGINT AS boxes, sum(boxes_unscanned)::BIGINT AS boxes_unscanned,
       sum(boxes_unmeasured) FILTER (held_from IS DISTINCT FROM 'totals')::BIGINT AS boxes_unmeasured,
       sum(held_pages)::BIGINT AS held_pages, bool_or(held_estimated) AS held_estimated,
       sum(digitized_pages)::BIGINT AS digitized_pages, bool_or(digitized_estimated) AS digitized_estimated,
       nullif(sum(share * held_pages) / sum(held_pages) FILTER (share IS NOT NULL), if(sum(digitized_pages) > 0, 0, -1))
           AS share
FROM coverage_collections
"""

# A box's pages are shared among its folders, and a folder's among its years. Year is null for what is undated.
_YEARS = """
WITH parts AS (
    SELECT box.collection, coalesce(folder.first_year, box.first_year) AS first,
           coalesce(folder.last_year, box.last_year, first) AS last,
           coalesce(folder.held_pages, avg(folder.held_pages) OVER (PARTITION BY box_id), 1) AS weight,
           box.held_pages, box_id
    FROM coverage AS box LEFT JOIN coverage_folders AS folder USING (box_id)
), shared AS (
    SELECT *, held_pages * weight / nullif(sum(weight) OVER (PARTITION BY box_id), 0) AS pages FROM parts
), held AS (
    SELECT collection, year, count(*) AS containers, round(sum(pages))::BIGINT AS held_pages
    FROM (
        SELECT collection, unnest(coalesce(range(first, last + 1), [NULL])) AS year,
               pages / coalesce(last - first + 1, 1) AS pages
        FROM shared
    ) GROUP BY ALL
), done AS (
    SELECT collection, first_year AS year, count(*) AS documents, sum(pages)::BIGINT AS pages
    FROM digitized_documents GROUP BY ALL
)
SELECT coalesce(held.collection, done.collection) AS collection, coalesce(held.year, done.year) AS year,
       coalesce(containers, 0) AS containers, held_pages, coalesce(documents, 0) AS documents,
       coalesce(pages, 0) AS digitized_pages
FROM held FULL JOIN done ON held.collection = done.collection AND held.year IS NOT DISTINCT FROM done.year
"""

# The box paper's Figure 2: collections by the share that is digitized, and each collection's boxes by their documents.
_CURVE = f"""
SELECT 'collection' AS level, collection, coalesce(title, collection) AS name, share, documents,
       row_number() OVER (ORDER BY share DESC, collection) AS rank
FROM coverage_collections WHERE share IS NOT NULL
UNION ALL
SELECT 'box', collection, box, share, documents,
       row_number() OVER (PARTITION BY collection ORDER BY documents DESC, share DESC, box_id)
FROM coverage WHERE {_PLACED}
"""

_PACE = """
SELECT *, sum(pages) OVER (ORDER BY day)::BIGINT AS pages_so_far,
       sum(sheets) OVER (ORDER BY day)::BIGINT AS sheets_so_far
FROM (
    SELECT timezone('UTC', ingested)::DATE AS day, sum(pages)::BIGINT AS pages, sum(sheets)::BIGINT AS sheets
    FROM (
        SELECT file, max(pages) AS pages, 0 AS sheets
        FROM (SELECT unnest(scans) AS file, scanned_pages / len(scans) AS pages FROM documents) GROUP BY ALL
        UNION ALL SELECT file, 0, 1 FROM scans
    ) JOIN files USING (file) WHERE ingested IS NOT NULL GROUP BY ALL
)
"""

# The first day's pages were scanned before anyone counted, so they say nothing of the pace.
_FORECAST = """
WITH since AS (SELECT greatest(min(day), current_date - 365) AS start FROM scanning_pace WHERE pages > 0),
pace AS (
    SELECT nullif(sum(pages), 0) / nullif(current_date - any_value(start), 0) AS pages_a_day
    FROM scanning_pace, since WHERE day > start
), rest AS (SELECT round(sum(held_pages * (1 - share)))::BIGINT AS pages_left FROM coverage_collections)
SELECT pages_left, pages_a_day, pages_left / pages_a_day / 365.25 AS years_left,
       CASE WHEN years_left < 5000 THEN current_date + ceil(pages_left / pages_a_day)::INTEGER END AS finish
FROM pace, rest
"""

_DOUBTFUL = "reading != '' AND confidence < 0.5"
_COLUMNS = f"""
SELECT reel, "column", count(*) FILTER (reading != '') AS cells_read, count(*) FILTER ({_DOUBTFUL}) AS cells_doubtful,
       cells_doubtful / nullif(cells_read, 0) AS share_doubtful, min(cell_id & 255) AS place
FROM cells GROUP BY ALL
"""

_REELS = """
SELECT reel, years, count(*) FILTER (set_aside IS NULL) AS sheets, count(set_aside) AS set_aside,
       coalesce(any_value(named), 0) AS people, coalesce(any_value(unsure), 0) AS sheets_doubtful,
       coalesce(any_value(headings_doubtful), 0) AS headings_doubtful
FROM scans
LEFT JOIN (
    SELECT reel, string_agg(DISTINCT year::TEXT, ', ' ORDER BY year::TEXT) AS years,
           count(*) FILTER (len(doubtful) > 0) AS headings_doubtful
    FROM sheets GROUP BY ALL
) USING (reel)
LEFT JOIN (SELECT reel, count(*) AS named FROM people GROUP BY ALL) USING (reel)
LEFT JOIN (
    SELECT reel, count(*) AS unsure FROM (
        SELECT reel, cell_id >> 16 FROM cells WHERE reading != '' GROUP BY ALL
        HAVING avg((confidence < 0.5)::INT) > 1 / 3
    ) GROUP BY ALL
) USING (reel)
GROUP BY ALL
"""

# What staff last decided about a piece of feedback holds.
_REVIEW = """
SELECT feedback_id, said.day, cell_id, "column", query, verdict, text, by_staff IS NOT NULL AS by_staff,
       CASE WHEN decision = 'undo' THEN 'undone'
            WHEN decision = 'approve' OR (by_staff IS NOT NULL AND verdict != 'opened') THEN 'approved'
            WHEN verdict = 'correction' THEN 'pending' ELSE 'counted' END AS state,
       coalesce(decided, by_staff) AS decided
FROM (SELECT DISTINCT * FROM feedback WHERE cell_id IS NOT NULL) AS said
LEFT JOIN (
    SELECT feedback_id, arg_max(verdict, by_staff) AS decision, max(by_staff) AS decided
    FROM feedback WHERE cell_id IS NULL GROUP BY ALL
) USING (feedback_id)
"""

_CORRECTED = """
SELECT cell_id, reel, "row", "column", reading, text, file, visibility
FROM cells JOIN (
    SELECT cell_id, arg_max(text, decided) AS text FROM feedback_review
    WHERE verdict = 'correction' AND state = 'approved' GROUP BY ALL
) USING (cell_id)
"""

_MISSED = """
SELECT kind, query, count(*) AS times, max(best) AS best, max(day) AS last_day
FROM searches GROUP BY ALL HAVING count(*) > 1 AND NOT arg_max(good, (day, good))
"""

VIEWS = {
    "digitized_documents": _DIGITIZED,
    "container_sizes": _SIZES,
    "coverage_folders": _FOLDERS,
    "coverage": _BOXES,
    "coverage_series": _summed("collection, series"),
    "coverage_collections": _COLLECTIONS,
    "coverage_total": _TOTAL,
    "coverage_years": _YEARS,
    "coverage_curve": _CURVE,
    "unscanned_boxes": "SELECT collection, series, box, label, location, folders, held_pages, held_estimated, "
    f"visibility, kind, box_id FROM coverage WHERE NOT has_scans AND {_PLACED}",
    "scanning_pace": _PACE,
    "scanning_forecast": _FORECAST,
    "coverage_columns": _COLUMNS,
    "coverage_reels": _REELS,
    "feedback_review": _REVIEW,
    "corrected_cells": _CORRECTED,
    "missed_searches": _MISSED,
}
