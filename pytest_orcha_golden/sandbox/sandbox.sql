-- The sandbox's tables, and the statements of its worker.

-- name: create_schema
CREATE TYPE ingestion_status AS ENUM ('in-progress', 'completed', 'failed');
CREATE TABLE organization (id uuid PRIMARY KEY, name text NOT NULL UNIQUE);
CREATE TABLE tenant (
    id uuid PRIMARY KEY,
    organization_id uuid NOT NULL REFERENCES organization,
    name text NOT NULL,
    country text,
    vat_id text,
    tax_id text,
    address text
);
CREATE TABLE gl_accounts_dataset (
    id uuid PRIMARY KEY, tenant_id uuid NOT NULL REFERENCES tenant, data jsonb NOT NULL, is_active boolean NOT NULL
);
CREATE TABLE cost_center_dataset (
    id uuid PRIMARY KEY, tenant_id uuid NOT NULL REFERENCES tenant, data jsonb NOT NULL, position integer
);
CREATE TABLE business_partner_dataset (
    id uuid PRIMARY KEY, tenant_id uuid NOT NULL REFERENCES tenant, data jsonb NOT NULL, is_active boolean NOT NULL
);
CREATE TABLE document (
    id uuid PRIMARY KEY,
    tenant_id uuid NOT NULL REFERENCES tenant ON DELETE CASCADE,
    type text,
    file_path text NOT NULL,
    file_original_name text,
    cluster_id uuid,
    matching_status text
);
CREATE TABLE ingestion (
    id uuid PRIMARY KEY,
    document_id uuid NOT NULL REFERENCES document ON DELETE CASCADE,
    status ingestion_status NOT NULL,
    structured_data json,
    commit_sha text,
    created_at timestamptz NOT NULL DEFAULT now(),
    uploaded_by uuid,
    doc_source_id uuid,
    error_message text,
    claimed boolean NOT NULL DEFAULT false
);
CREATE TABLE ap_document_match (
    document_a_id uuid NOT NULL REFERENCES document ON DELETE CASCADE,
    document_b_id uuid NOT NULL REFERENCES document ON DELETE CASCADE,
    score numeric NOT NULL,
    PRIMARY KEY (document_a_id, document_b_id)
);
CREATE INDEX ON tenant (organization_id);
CREATE INDEX ON gl_accounts_dataset (tenant_id);
CREATE INDEX ON cost_center_dataset (tenant_id);
CREATE INDEX ON business_partner_dataset (tenant_id);
CREATE INDEX ON document (tenant_id);
CREATE INDEX ON ingestion (document_id);
CREATE INDEX ON ap_document_match (document_b_id);
CREATE TABLE sandbox_behaviour (data jsonb NOT NULL);
INSERT INTO sandbox_behaviour VALUES ('{}');

-- name: set_behaviour
UPDATE sandbox_behaviour SET data = %(data)s;

-- name: claim_ingestions
-- A message may come twice, and only the first delivery finds its row unclaimed.
UPDATE ingestion i SET claimed = true FROM document d, tenant t, sandbox_behaviour b
WHERE i.id = ANY(%(ids)s::uuid[]) AND i.status = 'in-progress' AND NOT i.claimed
  AND d.id = i.document_id AND t.id = d.tenant_id
RETURNING i.id, i.document_id, d.file_path, d.tenant_id, b.data AS behaviour, json_build_object(
    'name', t.name, 'country', t.country, 'vat-id', t.vat_id, 'tax-id', t.tax_id, 'address', t.address
) AS tenant;

-- name: complete_ingestion
-- The document first, as deleting a tenant takes its locks in that order.
UPDATE document SET type = %(type)s WHERE id = %(document_id)s;
UPDATE ingestion SET status = 'completed', structured_data = %(data)s, commit_sha = %(commit)s WHERE id = %(id)s;

-- name: fail_ingestion
UPDATE ingestion SET status = 'failed', error_message = %(error)s, commit_sha = %(commit)s WHERE id = %(id)s;

-- name: claim_matching
UPDATE document d SET matching_status = 'in-progress' FROM sandbox_behaviour b
WHERE d.id = ANY(%(ids)s::uuid[]) AND coalesce(d.matching_status, 'pending') = 'pending'
RETURNING d.id, d.tenant_id, b.data AS behaviour;

-- name: documents_of_tenant
SELECT DISTINCT ON (d.id) d.id, i.structured_data FROM document d JOIN ingestion i ON i.document_id = d.id
WHERE d.tenant_id = %(tenant_id)s AND i.status = 'completed' ORDER BY d.id, i.created_at DESC;

-- name: insert_edge
INSERT INTO ap_document_match VALUES (%(a)s, %(b)s, %(score)s)
ON CONFLICT (document_a_id, document_b_id) DO UPDATE SET score = excluded.score;

-- name: finish_matching
UPDATE document SET matching_status = %(status)s WHERE id = %(id)s;
