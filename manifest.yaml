# yaml-language-server: $schema=manifest.schema.json
# The sample suite. Its companies and documents are invented: see docs/sample-suite.md.

pipelines:
  sandbox: {kind: sandbox}
  # To test Orcha itself, put it first:
  # dev:
  #   kind: orcha
  #   database: ${ORCHA_DATABASE_URL}
  #   endpoint: http://127.0.0.1:4566
  #   bucket: v1-orcha-global-storage-local-stack
  #   ingestion-queue: ingestion
  #   matching-queue: matching

defaults:
  tenant:
    name: Musterwerk Gerätebau GmbH
    country: DE
    vat-id: DE991047239
    tax-id: 123/456/78901
    address: Musterstraße 1, 12345 Berlin
  master-data:
    chart-of-accounts: master-data/chart-of-accounts.csv
    cost-centers: master-data/cost-centers.csv
    business-partners: master-data/business-partners.csv

cases:
  - id: inv-001-standard
    description: A plain invoice with a stated cost centre
    pdf: pdfs/inv-001-standard.pdf
    type: invoice
    tags: [extraction, accounts, cost-center, validation]

  - id: inv-002-credit-note
    description: A Gutschrift with negative amounts
    pdf: pdfs/inv-002-credit-note.pdf
    type: invoice
    tags: [extraction, subtype]

  - id: inv-003-mixed-tax-rates
    description: Lines at 7% and 19%, with the tax broken down by rate
    pdf: pdfs/inv-003-mixed-tax-rates.pdf
    type: invoice
    tags: [extraction, tax, validation]

  - id: inv-004-with-po
    description: An invoice that cites an order number
    pdf: pdfs/inv-004-with-po.pdf
    type: invoice
    tags: [extraction, matching]

  - id: inv-005-ocr-difficult
    description: A skewed, degraded scan with no text layer
    pdf: pdfs/inv-005-ocr-difficult.pdf
    type: invoice
    tags: [extraction, ocr]

  - id: inv-006-wrong-accounts
    description: Lines that invite the wrong account
    pdf: pdfs/inv-006-wrong-accounts.pdf
    type: invoice
    tags: [accounts, cost-center]
    pinned: ["line-items[*].debit-account.number"]

  - id: inv-007-supplier-edge
    description: A respelled supplier name, a mistyped VAT id and a new IBAN
    pdf: pdfs/inv-007-supplier-edge.pdf
    type: invoice
    tags: [supplier, validation, fraud]

  - id: inv-008-multi-page
    description: Over ten pages, with subtotals carried over
    pdf: pdfs/inv-008-multi-page.pdf
    type: invoice
    tags: [extraction, multi-page]

  - id: con-001-contract
    description: A maintenance contract with its term, notice period and fee
    pdf: pdfs/con-001-contract.pdf
    type: contract
    tags: [extraction]

  - id: po-001-purchase-order
    description: The order that inv-004 cites
    pdf: pdfs/po-001-purchase-order.pdf
    type: purchase-order
    tags: [extraction, matching]

  - id: po-002-decoy-order
    description: The same supplier, goods and sum as po-001, under another number
    pdf: pdfs/po-002-decoy-order.pdf
    type: purchase-order
    tags: [extraction, matching]

  - id: grn-001-goods-received
    description: A goods-received note with a short delivery
    pdf: pdfs/grn-001-goods-received.pdf
    type: goods-received-note
    tags: [extraction, validation]

match-groups:
  - id: match-001-invoice-po
    description: An invoice and the order that it cites
    cases: [inv-004-with-po, po-001-purchase-order]
    expected-edges: [{a: inv-004-with-po, b: po-001-purchase-order, min-score: 0.7}]

  - id: match-002-decoy-order
    description: An invoice and an order that it does not cite must not match
    cases: [inv-004-with-po, po-002-decoy-order]
    forbidden-edges: [{a: inv-004-with-po, b: po-002-decoy-order}]

evaluation: {truth: evaluation/truth.csv, bookings: evaluation/bookings.csv}
