# yaml-language-server: $schema=manifest.schema.json
# A demo suite. Its companies and documents are invented.
#
#   pytest                                      compare each document's output with its golden
#   ORCHA_SANDBOX_NOISE=1 pytest                harmless variation still passes
#   ORCHA_SANDBOX_FAULTS=wrong-account pytest   a wrong value fails, with a diff

pipelines:
  sandbox: {kind: sandbox}  # a rule-based stand-in for Orcha; needs the `sandbox` extra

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

  - id: inv-004-with-po
    description: An invoice that cites an order number
    pdf: pdfs/inv-004-with-po.pdf
    type: invoice
    tags: [extraction, matching]

  - id: po-001-purchase-order
    description: The order that inv-004 cites
    pdf: pdfs/po-001-purchase-order.pdf
    type: purchase-order
    tags: [extraction, matching]

match-groups:
  - id: match-001-invoice-po
    description: An invoice and the order that it cites
    cases: [inv-004-with-po, po-001-purchase-order]
    expected-edges: [{a: inv-004-with-po, b: po-001-purchase-order, min-score: 0.7}]
