-- Every statement that the adapter runs. A pipeline's `sql:` file replaces any of them by name.
-- "takes" lists the parameters on offer, and "returns" the columns that are read.

-- ## Tenants

-- name: create_tenant
-- takes: tenant_id, organization_id, unique_name, name, country, vat_id, tax_id, address
INSERT INTO organization (id, name) VALUES (%(organization_id)s, %(unique_name)s);
INSERT INTO tenant (id, organization_id, name, country, vat_id, tax_id, address)
VALUES (%(tenant_id)s, %(organization_id)s, %(name)s, %(country)s, %(vat_id)s, %(tax_id)s, %(address)s);

-- name: delete_tenants
-- takes: tenant_ids, organization_ids
DELETE FROM tenant WHERE id = ANY(%(tenant_ids)s::uuid[]);
DELETE FROM organization WHERE id = ANY(%(organization_ids)s::uuid[]);

-- name: list_tenants
-- returns: id, name, country, vat_id, tax_id, address
SELECT id, name, country, vat_id, tax_id, address FROM tenant ORDER BY name, id;

-- name: tenants_in_use
-- takes: tenant_ids, organization_ids, document_ids
-- returns: tenant_id
-- Those of the tenants that hold some other document, or belong to some other organization.
SELECT t.id AS tenant_id FROM tenant t WHERE t.id = ANY(%(tenant_ids)s::uuid[]) AND (
    t.organization_id <> ALL(%(organization_ids)s::uuid[])
    OR EXISTS (SELECT FROM document d WHERE d.tenant_id = t.id AND d.id <> ALL(%(document_ids)s::uuid[]))
);

-- ## Master data

-- name: insert_accounts
-- takes: id, tenant_id, data
INSERT INTO gl_accounts_dataset (id, tenant_id, data, is_active) VALUES (%(id)s, %(tenant_id)s, %(data)s, true);

-- name: insert_cost_centers
-- takes: id, tenant_id, data, position
INSERT INTO cost_center_dataset (id, tenant_id, data, position)
VALUES (%(id)s, %(tenant_id)s, %(data)s, %(position)s);

-- name: insert_business_partners
-- takes: id, tenant_id, data
INSERT INTO business_partner_dataset (id, tenant_id, data, is_active)
VALUES (%(id)s, %(tenant_id)s, %(data)s, true);

-- name: delete_master_data
-- takes: tenant_ids
DELETE FROM gl_accounts_dataset WHERE tenant_id = ANY(%(tenant_ids)s::uuid[]);
DELETE FROM cost_center_dataset WHERE tenant_id = ANY(%(tenant_ids)s::uuid[]);
DELETE FROM business_partner_dataset WHERE tenant_id = ANY(%(tenant_ids)s::uuid[]);

-- name: read_accounts
-- takes: tenant_id
-- returns: data
SELECT data FROM gl_accounts_dataset WHERE tenant_id = %(tenant_id)s AND is_active;

-- name: read_cost_centers
-- takes: tenant_id
-- returns: data
SELECT data FROM cost_center_dataset WHERE tenant_id = %(tenant_id)s AND position IS NOT NULL ORDER BY position;

-- name: read_business_partners
-- takes: tenant_id
-- returns: data
SELECT data FROM business_partner_dataset WHERE tenant_id = %(tenant_id)s AND is_active;

-- ## Ingestion

-- name: insert_document
-- takes: document_id, tenant_id, type, file_path, file_original_name
INSERT INTO document (id, tenant_id, type, file_path, file_original_name)
VALUES (%(document_id)s, %(tenant_id)s, %(type)s, %(file_path)s, %(file_original_name)s);

-- name: insert_ingestion
-- takes: ingestion_id, document_id, uploaded_by, doc_source_id
INSERT INTO ingestion (id, document_id, status, uploaded_by, doc_source_id)
VALUES (%(ingestion_id)s, %(document_id)s, 'in-progress', %(uploaded_by)s, %(doc_source_id)s);

-- name: poll_ingestions
-- takes: ids
-- returns: id, status, structured_data, commit_sha
SELECT id, status, commit_sha, CASE WHEN status = 'completed' THEN structured_data END AS structured_data
FROM ingestion WHERE id = ANY(%(ids)s::uuid[]);

-- name: ingestion_error
-- takes: ingestion_id
-- returns: error
SELECT error_message AS error FROM ingestion WHERE id = %(ingestion_id)s;

-- name: delete_documents
-- takes: document_ids
DELETE FROM ingestion WHERE document_id = ANY(%(document_ids)s::uuid[]);
DELETE FROM document WHERE id = ANY(%(document_ids)s::uuid[]);

-- ## Matching

-- name: reset_matching
-- takes: document_ids
UPDATE document SET matching_status = 'pending' WHERE id = ANY(%(document_ids)s::uuid[]);

-- name: poll_matching
-- takes: ids
-- returns: id, status
-- 'completed' and 'failed' end the wait; any other status counts as pending.
SELECT id, matching_status AS status FROM document WHERE id = ANY(%(ids)s::uuid[]);

-- name: read_edges
-- takes: document_ids
-- returns: a, b, score
SELECT document_a_id AS a, document_b_id AS b, score FROM ap_document_match
WHERE document_a_id = ANY(%(document_ids)s::uuid[]) AND document_b_id = ANY(%(document_ids)s::uuid[]);

-- ## History

-- name: select_documents
-- takes: document_ids, commit, type, since, limit, mark, awaited_ids
-- returns: id, tenant_id, type, file_path, file_original_name, supplier
-- A null parameter sets no condition. An id that ends with the mark is one that the adapter made,
-- and an awaited ingestion one that it took in place of its own.
SELECT d.id, d.tenant_id, d.type, d.file_path, d.file_original_name,
       latest.structured_data -> 'issuer' ->> 'name' AS supplier
FROM document d
LEFT JOIN LATERAL (
    SELECT i.commit_sha, i.created_at, i.structured_data FROM ingestion i
    WHERE i.document_id = d.id AND i.status = 'completed' AND right(i.id::text, length(%(mark)s)) <> %(mark)s
      AND i.id::text <> ALL(%(awaited_ids)s::text[])
    ORDER BY i.created_at DESC, i.id LIMIT 1
) latest ON true
WHERE (d.id = ANY(%(document_ids)s::uuid[]) OR %(document_ids)s::uuid[] IS NULL AND latest.created_at IS NOT NULL)
  AND (%(commit)s::text IS NULL OR starts_with(lower(latest.commit_sha), lower(%(commit)s)))
  AND (%(type)s::text IS NULL OR d.type::text = %(type)s)
  AND (%(since)s::timestamptz IS NULL OR latest.created_at >= %(since)s)
ORDER BY latest.created_at DESC NULLS LAST, d.id
LIMIT %(limit)s;

-- name: completed_ingestions
-- takes: document_id
-- returns: id, structured_data, commit_sha, created_at, uploaded_by, doc_source_id
SELECT id, structured_data, commit_sha, created_at, uploaded_by, doc_source_id FROM ingestion
WHERE document_id = %(document_id)s AND status = 'completed' ORDER BY created_at DESC, id;

-- name: lock_document
-- takes: document_id
-- returns: id
SELECT id FROM document WHERE id = %(document_id)s FOR NO KEY UPDATE;

-- name: ingestion_origins
-- takes: document_id
-- returns: id, status, uploaded_by, doc_source_id
SELECT id, status, uploaded_by, doc_source_id FROM ingestion
WHERE document_id = %(document_id)s ORDER BY created_at DESC, id;

-- name: delete_unsent_ingestions
-- takes: ids
DELETE FROM ingestion WHERE id = ANY(%(ids)s::uuid[]) AND status = 'in-progress';

-- name: find_invoices
-- takes: numbers
-- returns: document_id, tenant_id, number, structured_data
SELECT d.id AS document_id, d.tenant_id, latest.structured_data ->> 'invoice-number' AS number,
       latest.structured_data
FROM document d
JOIN LATERAL (
    SELECT i.structured_data FROM ingestion i
    WHERE i.document_id = d.id AND i.status = 'completed' ORDER BY i.created_at DESC, i.id LIMIT 1
) latest ON true
WHERE d.type = 'invoice' AND lower(btrim(latest.structured_data ->> 'invoice-number'))
    IN (SELECT lower(btrim(wanted)) FROM unnest(%(numbers)s::text[]) wanted)
ORDER BY d.id;

-- name: copy_ingestion
-- takes: ingestion_id, document_id, data, commit, created_at, uploaded_by, doc_source_id
INSERT INTO ingestion (id, document_id, status, structured_data, commit_sha, created_at, uploaded_by, doc_source_id)
VALUES (%(ingestion_id)s, %(document_id)s, 'completed', %(data)s, %(commit)s, %(created_at)s,
        %(uploaded_by)s, %(doc_source_id)s);

-- name: ingestion_versions
-- takes: document_ids
-- returns: document_id, id, version
-- The version changes whenever the row is written. A document with no ingestion gives one row with a null id.
SELECT d.id AS document_id, i.id, i.xmin::text AS version
FROM document d LEFT JOIN ingestion i ON i.document_id = d.id WHERE d.id = ANY(%(document_ids)s::uuid[]);
