# What each sample document says, and what a pipeline should make of it.
# All companies, addresses and numbers are invented. Categories, accounts and cost centres are model-labelled.

companies:
  tenant: {name: Musterwerk Gerätebau GmbH, street: Musterstraße 1, town: 12345 Berlin, vat_id: DE991047239, colour: "#37474f"}
  federkiel: {name: Federkiel Bürobedarf GmbH, street: Tintenweg 12, town: 34117 Kassel, partner: "70001",
    vat_id: DE992426344, iban: DE33991705000958491378, colour: "#1f4e79"}
  wolkenanker: {name: Wolkenanker Software AG, street: Am Datenhafen 3, town: 20457 Hamburg, partner: "70002",
    vat_id: DE993805456, iban: DE63992405001876765023, colour: "#00796b"}
  korb: {name: Korb & Kanne Lieferdienst e.K., street: Marktgasse 7, town: 14467 Potsdam, partner: "70003",
    vat_id: DE995184561, iban: DE93993105002795038668, colour: "#8d4b1f"}
  eisenfurt: {name: Eisenfurt Metallhandel GmbH, street: Walzwerkstraße 40, town: 44145 Dortmund, partner: "70004",
    vat_id: DE996563676, iban: DE26993805003713312313}
  drehmoment: {name: Drehmoment Maschinenservice GmbH, street: Kolbenweg 5, town: 09111 Chemnitz, partner: "70005",
    vat_id: DE997942785, iban: DE56994505004631585958}
  pixelwerk: {name: Pixelwerk Systemhaus GmbH, street: Platinenallee 21, town: 90402 Nürnberg, partner: "70006",
    vat_id: DE999321895, iban: DE86995205005549859603, colour: "#5e35b1"}
  gruenhoefe: {name: Grünhöfe Gebäudedienste GmbH, street: Besenstraße 9, town: 12099 Berlin, partner: "70007",
    vat_id: DE990701001, iban: DE19995905006468133248, colour: "#2e7d32"}
  # On record as "Grünhöfe & Südtor ...", with VAT id DE992080114 and another IBAN.
  suedtor: {name: GRUENHOEFE + SUEDTOR Gebaeudetechnik GmbH & Co.KG, street: Am Suedtor 18a, town: 04109 Leipzig,
    partner: "70008", vat_id: DE992080141, iban: DE79997305008304680538}

# A line: description, quantity, unit, unit price, tax rate, category, account, cost centre.
documents:
  inv-001-standard:
    kind: invoice
    layout: classic
    supplier: federkiel
    number: RE-2026-0142
    date: 2026-03-02
    due: 2026-03-16
    details: {Kundennummer: "10482", Lieferdatum: 27.02.2026, Kostenstelle: "100"}
    intro: Vielen Dank für Ihren Auftrag. Wir berechnen Ihnen folgende Lieferung.
    lines:
      - ["Kopierpapier A4, 80 g/m², 500 Blatt", 40, Pack, "4.79", 19, goods, "6815", "100"]
      - ["Ordner A4 breit, schwarz", 25, Stk, "2.35", 19, goods, "6815", "100"]
      - [Versandkosten, 1, psch, "6.90", 19, shipping, "5800", "100"]
    notes: [Bitte überweisen Sie den Betrag unter Angabe der Rechnungsnummer. Zahlbar bis 16.03.2026 ohne Abzug.]

  inv-002-credit-note:
    kind: invoice
    title: Gutschrift
    layout: modern
    supplier: wolkenanker
    number: GS-26-0031
    date: 2026-04-08
    details: {Kundennummer: K-7731, Zu Rechnung: WA-26-1187}
    intro: Wegen des Ausfalls im März schreiben wir Ihnen folgende Beträge gut.
    lines:
      - [Wartung ERP-Software März, -1, Monat, "480.00", 19, service, "6495", "400"]
      - [Lizenz für Modul Außendienst, -5, Stk, "29.90", 19, goods, "6837", "200"]
    notes: [Wir erstatten den Betrag in den nächsten Tagen auf Ihr Konto.]

  inv-003-mixed-tax-rates:
    kind: invoice
    layout: serif
    supplier: korb
    number: 2026/0877
    date: 2026-03-12
    due: 2026-03-26
    details: {Kundennummer: "2291", Lieferdatum: 11.03.2026}
    intro: Für unsere Lieferung erlauben wir uns zu berechnen.
    lines:
      - ["Obstkorb für den Empfang, 6 kg", 4, Stk, "27.50", 7, goods, "6643", "100"]
      - ["Röstkaffee für die Werkstatt, ganze Bohne", "7.5", kg, "18.90", 7, goods, "6643", "300"]
      - ["Mineralwasser für die Werkstatt, 12 x 0,7 l", 15, Kiste, "6.49", 19, goods, "6643", "300"]
      - ["Apfelsaft für die Messe, 6 x 1 l", 6, Kiste, "11.95", 19, goods, "6643", "200"]
      - ["Buttergebäck für die Messe, 1 kg", 3, Dose, "14.35", 7, goods, "6643", "200"]
    notes: ["Zahlbar innerhalb von 14 Tagen ohne Abzug."]

  inv-004-with-po:
    kind: invoice
    layout: typewriter
    supplier: eisenfurt
    number: "4471920"
    date: 2026-02-20
    due: 2026-03-22
    order: PO-2026-0057
    details: {Lieferschein: LS-88213, Kostenstelle: "300"}
    intro: Wir lieferten gemäß Ihrem Auftrag frei Haus.
    lines: &steel
      - [Stahlblech DC01 2 mm, 60, Tafel, "48.20", 19, goods, "5100", "300"]
      - [Aluminiumprofil 40 x 40 mm, 120, m, "11.35", 19, goods, "5100", "300"]
      - [Sechskantschrauben M8 x 30, 2000, Stk, "0.077", 19, goods, "5100", "300"]
    notes:
      - Zahlbar innerhalb 30 Tagen netto.
      - Die Ware bleibt bis zur vollständigen Bezahlung unser Eigentum.
    statements: [retention-of-title]

  inv-005-ocr-difficult:
    kind: invoice
    layout: scan
    supplier: drehmoment
    number: 26-3318
    date: 2026-01-27
    due: 2026-02-10
    details: {Kundennummer: "5540", Kostenstelle: "300"}
    intro: Für die Instandsetzung Ihrer Presse berechnen wir.
    lines:
      - [Monteur vor Ort, "6.5", Std, "84.00", 19, service, "6460", "300"]
      - [Hydraulikpumpe im Austausch, 1, Stück, "1265.00", 19, goods, "6460", "300"]
      - [Kugellager mit Dichtung, 4, Stück, "37.45", 19, goods, "6460", "300"]
    notes: [Zahlbar bis 10.02.2026 ohne Abzug.]

  # Each line names something that belongs to another account, and a printer's account depends on its price.
  inv-006-wrong-accounts:
    kind: invoice
    layout: modern
    supplier: pixelwerk
    number: PW-260415
    date: 2026-04-15
    due: 2026-05-15
    details: {Kundennummer: C-2048}
    intro: Wir bedanken uns für die gute Zusammenarbeit und berechnen wie vereinbart.
    lines:
      - [Toner für Laserdrucker der Buchhaltung, 6, Stk, "89.00", 19, goods, "6815", "100"]
      - [Etikettendrucker für das Lager, 1, Stk, "349.00", 19, goods, "0670", "500"]
      - [Großformatdrucker für die Konstruktion, 1, Stk, "2890.00", 19, goods, "0690", "600"]
      - [Schulung zur Wartung der Server, 2, Tage, "760.00", 19, service, "6821", "400"]
      - ["Handbuch zur Datensicherung im Netzwerk, gebundene Ausgabe mit Übungsteil", 2, Stk, "46.64", 7, goods, "6820", "400"]
      - [Druckerpapier für Flyer zur Messe, 10, Pack, "12.40", 19, goods, "6815", "200"]
    prepaid: "1500.00"
    notes: [Zahlbar bis 15.05.2026 ohne Abzug.]

  inv-007-supplier-edge:
    kind: invoice
    layout: typewriter
    supplier: suedtor
    number: GT/2026/00219
    date: 2026-05-04
    due: 2026-05-11
    details: {Debitor: "31007", Leistungsdatum: 28.04.2026}
    intro: Fuer die ausgefuehrten Arbeiten berechnen wir.
    lines:
      - [Lueftung im Labor instand gesetzt, 5, Std, "72.00", 19, service, "6335", "600"]
      - [Beleuchtung an der Rampe erneuert, 1, psch, "418.50", 19, service, "6335", "500"]
    notes: ["Bitte beachten Sie unsere neue Bankverbindung.", Zahlbar bis 11.05.2026 ohne Abzug.]
    matched_by: name
    failing_checks: [vat-id]
    tax_issues: [invalid-vat-id]
    fraud_flags: [iban-mismatch, bank-change-notice]

  inv-008-multi-page:
    kind: invoice
    title: Sammelrechnung
    layout: classic
    supplier: gruenhoefe
    number: SR-2026-0630
    date: 2026-06-30
    due: 2026-07-30
    details: {Kundennummer: "80115", Zeitraum: 1. Halbjahr 2026}
    intro: Wir berechnen unsere Leistungen gemäß den abgezeichneten Nachweisen.
    weeks: 26  # the lines recur every week, in varying quantities
    lines:
      - [Unterhaltsreinigung Bürotrakt, 10, Std, "29.40", 19, service, "6330", "100"]
      - [Bodenreinigung Produktion, 6, Std, "33.80", 19, service, "6330", "300"]
      - [Schmutzfangmatten Rampe, 3, Stk, "7.25", 19, goods, "6330", "500"]
      - [Entsorgung Kartonagen Lager, 1, m³, "21.60", 19, goods, "6859", "500"]
      - [Laborreinigung, 2, Std, "41.50", 19, service, "6330", "600"]
    notes: [Zahlbar bis 30.07.2026 ohne Abzug.]

  con-001-contract:
    kind: contract
    title: Softwarewartungsvertrag
    layout: serif
    supplier: wolkenanker
    number: WV-2025-014
    date: 2025-12-10
    terms: {start-date: "2026-01-01", end-date: "2027-12-31", notice-period-months: 3, recurring-fee: 480.0, billing-period: monthly}
    clauses:
      Gegenstand: >-
        Der Auftragnehmer pflegt die beim Auftraggeber eingesetzte ERP-Software. Dazu gehören die Beseitigung von
        Fehlern, die Lieferung neuer Programmstände und die telefonische Unterstützung an Werktagen von 8 bis 17 Uhr.
      Laufzeit: >-
        Der Vertrag beginnt am 1. Januar 2026 und endet am 31. Dezember 2027. Er verlängert sich um jeweils ein Jahr,
        wenn er nicht mit einer Frist von drei Monaten zum Ende der Laufzeit in Textform gekündigt wird.
      Vergütung: >-
        Der Auftraggeber zahlt eine monatliche Pauschale von 480,00 EUR zuzüglich der gesetzlichen Umsatzsteuer.
        Einsätze vor Ort werden mit 115,00 EUR je Stunde gesondert berechnet.
      Haftung: >-
        Bei leichter Fahrlässigkeit haftet der Auftragnehmer nur für die Verletzung wesentlicher Pflichten und
        höchstens mit 25.000,00 EUR je Schadensfall.
      Schlussbestimmungen: >-
        Änderungen bedürfen der Textform. Es gilt deutsches Recht. Gerichtsstand ist Hamburg.

  po-001-purchase-order:
    kind: purchase-order
    layout: classic
    supplier: eisenfurt
    number: PO-2026-0057
    date: 2026-02-09
    due: 2026-02-18
    details: {Lieferantennummer: "70004"}
    intro: Wir bestellen zu unseren Einkaufsbedingungen, Lieferung frei Haus.
    lines: *steel
    notes: [Bitte nennen Sie unsere Bestellnummer auf allen Papieren.]

  # The same supplier, goods and sum as the order above: only the number and the dates differ.
  po-002-decoy-order:
    kind: purchase-order
    layout: classic
    supplier: eisenfurt
    number: PO-2026-0075
    date: 2026-02-16
    due: 2026-03-18
    details: {Lieferantennummer: "70004"}
    intro: Wir bestellen zu unseren Einkaufsbedingungen, Lieferung frei Haus.
    lines: *steel
    notes: [Bitte nennen Sie unsere Bestellnummer auf allen Papieren.]

  grn-001-goods-received:
    kind: goods-received-note
    layout: modern
    supplier: eisenfurt
    number: WE-2026-0311
    date: 2026-02-18
    order: PO-2026-0057
    details: {Lieferschein: LS-88213}
    intro: Die Ware wurde an Rampe 2 angenommen und gezählt.
    lines: *steel
    received: [60, 114, 2000]
    notes: [Ein Profil von 6 m fehlt und wird nachgeliefert.]
    failing_checks: [quantities]
