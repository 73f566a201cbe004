-- For a database with Orcha's older names: `tenant` is the organization, and `legal_entity` the tenant.
-- Only the statements that name these tables, or the column `legal_entity_id`, need replacing.

-- name: create_tenant
INSERT INTO tenant (id, name) VALUES (%(organization_id)s, %(unique_name)s);
INSERT INTO legal_entity (id, tenant_id, name, country, vat_id, tax_id, address)
VALUES (%(tenant_id)s, %(organization_id)s, %(name)s, %(country)s, %(vat_id)s, %(tax_id)s, %(address)s);

-- name: delete_tenants
DELETE FROM legal_entity WHERE id = ANY(%(tenant_ids)s::uuid[]);
DELETE FROM tenant WHERE id = ANY(%(organization_ids)s::uuid[]);

-- name: list_tenants
SELECT id, name, country, vat_id, tax_id, address FROM legal_entity ORDER BY name, id;

-- name: tenants_in_use
SELECT e.id AS tenant_id FROM legal_entity e WHERE e.id = ANY(%(tenant_ids)s::uuid[]) AND (
    e.tenant_id <> ALL(%(organization_ids)s::uuid[])
    OR EXISTS (SELECT FROM document d WHERE d.legal_entity_id = e.id AND d.id <> ALL(%(document_ids)s::uuid[]))
);

-- name: insert_accounts
INSERT INTO gl_accounts_dataset (id, legal_entity_id, data, is_active) VALUES (%(id)s, %(tenant_id)s, %(data)s, true);

-- name: insert_cost_centers
INSERT INTO cost_center_dataset (id, legal_entity_id, data, position)
VALUES (%(id)s, %(tenant_id)s, %(data)s, %(position)s);

-- name: insert_business_partners
INSERT INTO business_partner_dataset (id, legal_entity_id, data, is_active)
VALUES (%(id)s, %(tenant_id)s, %(data)s, true);

-- name: delete_master_data
DELETE FROM gl_accounts_dataset WHERE legal_entity_id = ANY(%(tenant_ids)s::uuid[]);
DELETE FROM cost_center_dataset WHERE legal_entity_id = ANY(%(tenant_ids)s::uuid[]);
DELETE FROM business_partner_dataset WHERE legal_entity_id = ANY(%(tenant_ids)s::uuid[]);

-- name: read_accounts
SELECT data FROM gl_accounts_dataset WHERE legal_entity_id = %(tenant_id)s AND is_active;

-- name: read_cost_centers
SELECT data FROM cost_center_dataset WHERE legal_entity_id = %(tenant_id)s AND position IS NOT NULL ORDER BY position;

-- name: read_business_partners
SELECT data FROM business_partner_dataset WHERE legal_entity_id = %(tenant_id)s AND is_active;

-- name: insert_document
INSERT INTO document (id, legal_entity_id, type, file_path, file_original_name)
VALUES (%(document_id)s, %(tenant_id)s, %(type)s, %(file_path)s, %(file_original_name)s);

-- name: select_documents
SELECT d.id, d.legal_entity_id AS tenant_id, d.type, d.file_path, d.file_original_name,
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

-- name: find_invoices
SELECT d.id AS document_id, d.legal_entity_id AS tenant_id, latest.structured_data ->> 'invoice-number' AS number,
       latest.structured_data
FROM document d
JOIN LATERAL (
    SELECT i.structured_data FROM ingestion i
    WHERE i.document_id = d.id AND i.status = 'completed' ORDER BY i.created_at DESC, i.id LIMIT 1
) latest ON true
WHERE d.type = 'invoice' AND lower(btrim(latest.structured_data ->> 'invoice-number'))
    IN (SELECT lower(btrim(wanted)) FROM unnest(%(numbers)s::text[]) wanted)
ORDER BY d.id;
