from pytest_orcha_golden.diff import compare, format_changes


def text(expected, actual, remarks=None):
    diff = compare(expected, actual)
    return format_changes(diff.material, diff.trivial, remarks).splitlines()


def test_a_short_diff():
    def invoice(name, number, confidence, **more):
        line = {"description": "Wartung März", "debit-account": {"number": number, "confidence": confidence}}
        return {"issuer": {"name": name}, "line-items": [line], **more}

    remarks = {(("line-items", 0, "debit-account", "number"), "value-mismatch"): "pinned"}
    assert text(
        invoice("Müller", "4800", 0.85, total=5, a=1), invoice("Müller ", "6300", 0.78, total=-5), remarks
    ) == [
        "MATERIAL (3)",
        "  line-items[0].debit-account.number   (Wartung März)   [pinned]",
        '    expected: "4800"',
        '    actual:   "6300"',
        "  total",
        "    expected: 5",
        "    actual:   -5",
        "    note:     a flipped sign",
        "  a   missing-value",
        "    expected: 1",
        "    actual:   (none)",
        "TRIVIAL (2)",
        '  issuer.name  "Müller" → "Müller "  (whitespace)',
        "  line-items[0].debit-account.confidence  0.85 → 0.78  (confidence-drift)",
    ]


def test_a_thousand_repeats_do_not_bury_the_finding():
    golden = [{"id": number, "page": 1 + number // 500, "confidence": 0.9} for number in range(1000)]
    output = [row | {"page": str(row["page"]), "confidence": 0.8} for row in golden]
    output[700]["page"] = "9"
    assert text(golden, output, {((3, "page"), "type-mismatch"): "pinned"}) == [
        "MATERIAL (1000)",
        "  [700].page   type-mismatch",
        "    expected: 2",
        '    actual:   "9"',
        "  [*].page  type-mismatch (a number that arrived as text) × 999",
        '    [0-2, 4-499]  1 → "1"',
        '    [3]  1 → "1"   [pinned]',
        '    [500-699, 701-999]  2 → "2"',
        "TRIVIAL (1000)",
        "  [*].confidence  confidence-drift × 1000, such as 0.9 → 0.8",
    ]


def test_every_material_value_is_shown():
    golden = [{"id": number, "a": f"old-{number}", "b": f"was-{number}"} for number in range(30)]
    output = [row | {"a": f"new-{row['id']}"} for row in golden[:25]]
    shown = "\n".join(text(golden, output))
    assert all(f'"old-{number}"' in shown for number in range(30))
    assert all(f'"new-{number}"' in shown for number in range(25))
    assert "25 × [*].a  value-mismatch" in shown


def test_data_cannot_act_on_the_terminal():
    hostile = "\x1b[2J\r\n::error::\u202e"
    golden = {"line-items": [{"description": hostile, hostile: hostile}]}
    lines = text(golden, {"line-items": [{"description": hostile, hostile: "x"}]})
    assert len(lines) == 4
    assert all(line.isprintable() for line in lines)


def test_a_difference_deep_in_a_long_text_is_pointed_out():
    golden, output = ({"terms": "word " * 100 + f"within {days} days"} for days in (14, 30))
    assert str(compare(golden, output)).endswith(
        'from character 508 on, around "rd word word within 14 days" → "rd word word within 30 days"'
    )
