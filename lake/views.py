"""The SQL views."""

# One row for each box. Folders and pages that nobody has counted are null, not zero.
COVERAGE = """
SELECT box.collection, box.series, box.box, box.label, box.box_id, folders, coalesce(documents, 0) AS documents,
       coalesce(folders_with_documents, 0) AS folders_with_documents, known.pages, box.visibility
FROM containers AS box
LEFT JOIN (SELECT box_id, count(*) AS folders FROM containers WHERE level = 'folder' GROUP BY ALL) USING (box_id)
LEFT JOIN (
    SELECT box_id, count(*) AS documents, sum(pages)::BIGINT AS pages,
           count(DISTINCT container_id) FILTER (container_id != box_id) AS folders_with_documents
    FROM documents GROUP BY ALL
) AS known USING (box_id)
WHERE box.level = 'box'
"""
VIEWS = {"coverage": COVERAGE}
