import csv
import io
import re
import tracemalloc

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cnnbook.files.sources import read_source
from cnnbook.files.tables import read_examples, read_texts

ROWS = [
    ("A fine, warm film", "good"),
    ("Dull café scenes; no plot", "bad"),
    ('She said "wow"', "good"),
    ("Too long\nby half", "bad"),
    ("It’s a joy – really", "good"),
    ("I fell asleep twice", "bad"),
]
CHINESE = [
    ("这部电影很好看", "正面"),
    ("太无聊了，浪费时间", "负面"),
    ("演员的表演非常精彩", "正面"),
    ("我看到一半就睡着了", "负面"),
]
HEADER = ("text", "label")


def as_csv(rows, **options):
    file = io.StringIO()
    csv.writer(file, **options).writerows(rows)
    return file.getvalue()


def pairs(examples):
    names = [examples.class_names[label] for label in examples.labels]
    return list(zip(examples.texts, names, strict=True))


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv", encoding="utf-8"):
        content = as_csv(content) if isinstance(content, list) else content
        path = tmp_path / name
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    def workbook(**contents):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in contents.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return workbook


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("rows", "encoding", "said"),
    [
        (ROWS, "utf-8", "utf-8"),
        (ROWS, "utf-8-sig", "utf-8-sig"),
        (ROWS, "utf-16", "utf-16"),
        (ROWS, "cp1252", "cp1252"),
        (CHINESE, "utf-8", "utf-8"),
        (CHINESE, "gbk", "gb18030"),
    ],
)
def test_encodings_and_separators(write, rows, encoding, said, delimiter):
    examples = read_examples(write(as_csv([HEADER, *rows], delimiter=delimiter), encoding=encoding))
    assert pairs(examples) == rows
    assert examples.notes[0].endswith(f"as {said}.")


def test_encoding_can_be_set(write):
    rows = [("Хороший фильм", "да"), ("Скучный фильм", "нет")]
    path = write([HEADER, *rows], encoding="cp1251")
    assert pairs(read_examples(path, encoding="cp1251")) == rows
    with pytest.raises(ValueError, match="line 2 is not utf-8"):
        read_examples(path, encoding="utf-8")
    with pytest.raises(ValueError, match="no text encoding called 'rot13'"):
        read_examples(path, encoding="rot13")


@pytest.mark.parametrize("header", [HEADER, (" Text", "LABEL "), ("What they said", "Verdict")])
@pytest.mark.parametrize("above", ["", "Film survey\n\n", "Film survey,\n,\n", "sep=,\n"])
def test_finds_the_header_below_a_title(write, header, above):
    examples = read_examples(write(above + as_csv([header, *ROWS])))
    assert pairs(examples) == ROWS
    assert examples.rows[0] == above.count("\n") + 2
    assert ("Left out as a title: row 1." in examples.notes) == bool(above)


@pytest.mark.parametrize("header", [("", "mood", "said", "day"), ("id", "mood", "said", "day")])
def test_finds_columns_by_their_contents(write, header):
    rows = [(n, label, text, f"2024-01-0{n} 10:00") for n, (text, label) in enumerate(ROWS)]
    assert pairs(read_examples(write([header, *rows]))) == ROWS


def test_a_table_without_a_header_keeps_its_first_row(write):
    rows = [(text, {"good": "review", "bad": "comment"}[label]) for text, label in ROWS]
    assert pairs(read_examples(write(rows))) == rows


def test_doubt_about_columns_is_settled_by_options(write):
    rows = [
        (f"Title number {n}", text, label, "ab"[n // 3]) for n, (text, label) in enumerate(ROWS)
    ]
    path = write([("title", "body", "mood", "shop"), *rows])
    with pytest.raises(ValueError, match=r"'title' or 'body'.*--text"):
        read_examples(path)
    with pytest.raises(ValueError, match=r"'mood' or 'shop'.*--label"):
        read_examples(path, text="body")
    with pytest.raises(ValueError, match=r"no column 'bdy'\. It has 'title', 'body'"):
        read_examples(path, text="bdy")
    with pytest.raises(ValueError, match="both text and label"):
        read_examples(path, text="body", label="2")
    assert pairs(read_examples(path, text=" BODY", label="3")) == ROWS


def test_labels_stay_as_typed_but_for_case_and_spaces(write):
    labels = ["NA", "None", "01", "1", "10", "2", "Très bon", "Très bon", " tre\u0300s  BON"]
    examples = read_examples(write([HEADER, *(("some text", label) for label in labels)]))
    assert examples.class_names == ["01", "1", "2", "10", "NA", "None", "Très bon"]
    assert examples.labels == [4, 5, 0, 1, 3, 2, 6, 6, 6]
    assert examples.notes[-1] == "Counted the label 'tre\u0300s BON' as 'Très bon'."


def test_names_every_row_that_it_leaves_out(write):
    gaps = [(), (" ", ""), ("no label",), ("", "good"), HEADER]
    examples = read_examples(write([HEADER, *ROWS[:4], *gaps, *ROWS[4:], ()]))
    assert pairs(examples) == ROWS
    assert examples.rows == [2, 3, 4, 5, 11, 12]
    assert {note for note in examples.notes if note.startswith("Left")} == {
        "Left out as empty: 2 rows (6-7).",
        "Left out for having no label: row 8.",
        "Left out for having no text: row 9.",
        "Left out for repeating the header: row 10.",
    }


@pytest.mark.parametrize("texts", [['"Great" film', "so so"], ['"Great film', 'a 12" disc"']])
def test_quotes_in_a_tsv_that_quotes_nothing_are_text(write, texts):
    path = write(f"text\tlabel\n{texts[0]}\tgood\n{texts[1]}\tbad\n", "table.tsv")
    assert read_examples(path).texts == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,label\n", "no rows below its header"),
        ("text,label\nfine,good\nwell, no,bad\ndull,bad\n", "row 3 has 3 cells"),
        ('text,label\nfine,good\n"oh,bad\ndull,bad\n', "row 3 has a stray or unclosed"),
        ("text\nfine\ndull\n", "no column looks like labels"),
        ("id,label\n1,good\n2,bad\n", "no column looks like texts"),
        (b"\xd0\xcf\x11\xe0 and so on", "damaged or locked"),
        (b"PK\x03\x04 and so on", "not an .xlsx, .xls or .ods workbook"),
        (bytes(range(256)) * 9, "is not text"),
    ],
)
def test_refuses_in_one_line_naming_the_file(write, content, message):
    path = write(content)
    with pytest.raises(ValueError, match=f"^{re.escape(str(path))}.*{message}.*$"):
        read_examples(path)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("rows.MAX_BYTES", "larger"),
        ("delimited.MAX_LINES", "5 lines"),
        ("rows.MAX_ROWS", "5 rows"),
        ("rows.MAX_CELLS", "5 cells"),
    ],
)
def test_refuses_a_table_past_a_limit(write, monkeypatch, limit, message):
    monkeypatch.setattr(f"cnnbook.files.tables.{limit}", 5)
    with pytest.raises(ValueError, match=message):
        read_examples(write([HEADER, *ROWS]))


def test_reads_the_longest_sheet_and_names_the_others(workbook):
    offset = [(None, *row) for row in [("Survey",), (), ("said", "mood"), *ROWS]]
    path = workbook(About=[("Made in May",)], English=offset, Chinese=[HEADER, *CHINESE])
    examples = read_examples(path)
    assert (pairs(examples), examples.rows[0]) == (ROWS, 4)
    assert "not 'About', 'Chinese'" in examples.notes[0]
    assert pairs(read_examples(path, sheet="Chinese")) == CHINESE
    with pytest.raises(ValueError, match="no sheet 'French'"):
        read_examples(path, sheet="French")


def test_workbook_labels_are_as_excel_shows_them(workbook):
    path = workbook(Sheet=[HEADER, *(("a text", label) for label in [1, 2.0, "03", True, "NA"])])
    book = openpyxl.load_workbook(path)
    book.active["B2"].number_format = book.active["XFD2"].number_format = "00"
    book.save(path)
    assert read_examples(path).class_names == ["01", "2", "03", "NA", "TRUE"]


def test_a_txt_file_has_a_text_a_line(write):
    path = write('text\r\n\r\n"one, two\u2028three\rfour', "lines.TXT", "utf-16")
    texts, rows, notes, _ = read_texts(path)
    assert (texts, rows) == (["text", '"one, two\u2028three', "four"], [1, 3, 4])
    assert notes[-1] == "Left out as empty: row 2."


@pytest.mark.parametrize("header", [[("text",)], [("utterance",)], []])
def test_texts_in_one_column_need_no_header(write, header):
    texts = [text for text, _ in ROWS]
    assert read_texts(write([*header, *((text,) for text in texts)]))[0] == texts


def test_prediction_takes_the_column_that_training_took(write):
    path = write([("title", "Body"), ("First one", "so good"), ("Second one", "")])
    assert read_texts(path, usual="body")[:2] == (["so good", ""], [2, 3])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    texts=st.lists(st.text('ab é好,;\t"\n|', min_size=1).filter(str.strip), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_back_whatever_a_csv_writer_wrote(tmp_path_factory, texts, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    content = as_csv(
        [HEADER, *((text, "x") for text in texts)], delimiter=delimiter, quoting=quoting
    )
    path.write_bytes(content.encode())
    assert read_examples(path, encoding="utf-8").texts == [text.strip() for text in texts]


@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        (
            "cp1250",
            [("Příliš dlouhý a nudný film", "špatně"), ("Skvělí herci, krásný příběh", "dobře")],
        ),
        ("cp1251", [("Очень хороший фильм", "хорошо"), ("Скучный и длинный фильм", "плохо")]),
        ("shift_jis", [("とても面白い映画でした", "良い"), ("退屈で眠くなりました", "悪い")]),
        ("big5", [("這部電影非常好看", "正面"), ("太無聊了，浪費時間", "負面")]),
        ("utf-8", [("Only £5, or €6", "cheap"), ("It cost ¥900 ± 5", "dear")]),
    ],
)
def test_detects_the_encodings_of_other_languages(write, encoding, rows):
    assert pairs(read_examples(write([HEADER, *rows * 5], encoding=encoding))) == rows * 5


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_can_be_far_down(write, encoding):
    rows = [HEADER, *[("plain words " * 50, "a")] * 2000, ("It’s a café", "b")]
    assert read_examples(write(rows, encoding=encoding)).texts[-1] == "It’s a café"


def test_error_values_are_missing_labels_and_texts(write, workbook):
    broken = [("some text", "#N/A"), ("more text", "#DIV/0!"), ("#REF!", "good")]
    rows = [HEADER, *ROWS, *broken, ("#WINNING!", "#1")]
    for path in write(rows), workbook(Sheet=rows):
        examples = read_examples(path)
        assert pairs(examples) == [*ROWS, ("#WINNING!", "#1")]
        facts = ["#REF! in 'text'", "#DIV/0! and #N/A in 'label'", "label: 2 rows (8-9)", "row 10"]
        for fact, note in zip(facts, examples.notes[-4:], strict=True):
            assert fact in note
        assert read_texts(path)[0][-2] == ""


@pytest.mark.parametrize("header", ["text\n", "Feedback\n", ""])
@pytest.mark.parametrize("mark", ["; ", ", ", " | "])
def test_one_column_is_not_cut_at_punctuation(write, header, mark):
    texts = [f"well made{mark}scene {n} is dull" for n in range(9)]
    assert read_texts(write(header + "\n".join(texts)))[0] == texts


@pytest.mark.parametrize("mark", ",;|\t")
def test_a_header_shows_that_there_is_one_column(write, mark):
    texts = [f"好看{mark}第{n}集" for n in range(9)]
    assert read_texts(write("\n".join(["Text", *texts])))[0] == texts
    assert read_texts(write("\n".join(["said", *texts])), usual="said")[0] == texts


@pytest.mark.parametrize("top", ["", "id{0}said\n", "Survey\nid{0}said\n", "Comment\nid{0}text\n"])
@pytest.mark.parametrize("mark", [",", ", ", ";", "\t"])
def test_two_columns_are_not_taken_for_one(write, top, mark):
    texts = [f"scene {n} is very dull" for n in range(5)]
    lines = [f"{n}{mark}{text}" for n, text in enumerate(texts)]
    assert read_texts(write(top.format(mark) + "\n".join(lines)))[0] == texts


@pytest.mark.parametrize("header", [[("id", "text")], [("no", "said")], []])
def test_a_tab_delimited_txt_file_is_a_table(write, header):
    texts = [text for text, _ in ROWS]
    path = write(as_csv([*header, *enumerate(texts)], delimiter="\t"), "export.txt")
    assert read_texts(path)[0] == texts


@pytest.mark.parametrize(
    "lines",
    [
        ["one\tstray tab", "no tab here", "nor here"],
        ["a single\tline"],
        ["\tindented line", "\tand another"],
        ["fine, but long", "dull,and short", "warm, and funny"],
    ],
)
def test_a_plain_txt_file_stays_lines(write, lines):
    assert read_texts(write("\n".join(lines), "lines.txt"))[0] == list(map(str.strip, lines))


def test_several_columns_of_text_are_joined(write):
    path = write([("Title", "body", "label"), ("Wow", "so good", "a"), ("", "so dull", "b")])
    examples = read_examples(path, text=["title", "2", "body"])
    assert (examples.texts, examples.text_column) == (["Wow so good", "so dull"], ["Title", "body"])
    assert read_texts(path, usual=examples.text_column)[0] == examples.texts
    assert read_examples(path, text=["body"]).text_column == "body"
    texts, _, notes, _ = read_texts(path, usual=["summary", "body"])
    assert texts == ["so good", "so dull"]
    assert any("no column 'summary'" in note for note in notes)


@pytest.mark.parametrize("shape", [(1, 300_000), (1000, 300), (30_000, 2)])
def test_a_table_past_a_limit_is_refused_before_it_is_held(write, monkeypatch, shape):
    monkeypatch.setattr("cnnbook.files.tables.rows.MAX_BYTES", 1_000_000)
    monkeypatch.setattr("cnnbook.files.tables.rows.MAX_CELLS", 200_000)
    for module in "rows", "delimited":
        monkeypatch.setattr(f"cnnbook.files.tables.{module}.MAX_ROWS", 29_000)
    path = write([HEADER, *[["ab"] * shape[1]] * shape[0]])
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="more than the limit"):
            read_examples(path, encoding="utf-8")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # The sample for the separator takes some. Holding the wide rows would take 18 MB.
    assert peak < (10e6 if shape[1] > 2 else 3e6)


def test_padding_with_nuls_is_dropped(write):
    assert read_texts(write("one\0\ntwo\n", "lines.txt"), encoding="ascii")[0] == ["one", "two"]
    assert pairs(read_examples(write("text,label\nso good\0,a\0\n"), encoding="ascii")) == [
        ("so good", "a")
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("length", [99_998, 99_999, 100_000])
def test_very_long_lines_keep_their_numbers(write, end, length):
    path = write(end.join(["a" * length, "b", "", "c"]), "lines.txt")
    assert read_texts(path)[:2] == (["a" * length, "b", "c"], [1, 2, 4])


SECRET = "Jane Roe here, card 4929 1234 was declined"


@pytest.mark.parametrize("text", [SECRET, "Why was my card declined?", "我的银行卡昨天被拒绝了"])
@pytest.mark.parametrize(
    ("first", "labels"),
    [("Spam", ["spam", "ham"]), ("1.0", "01"), ("2.5", "01"), ("#N/A", "01"), ("urgent", "ab")],
)
def test_a_first_row_like_the_others_is_no_header(write, text, first, labels):
    rows = [(f"Where is my parcel number {n}{'?.'[n % 2]}", labels[n % 2]) for n in range(8)]
    examples = read_examples(write([(text, first), *rows]))
    assert any("row 1 as data" in note for note in examples.notes)
    assert (examples.text_column, text in examples.texts) == ("", first != "#N/A")


@pytest.mark.parametrize(
    ("header", "kept"),
    [
        (("What went wrong?", "team"), True),
        (("评价内容", "情感"), True),
        (("What went wrong with your order in 2024? (optional)", "team"), False),
        (("Please tell us why you gave that score", "Verdict"), False),
        (("Please tell us why you gave that score", "How did you like the film?"), False),
        (("Card 4929 declined", "urgent"), False),
        (("jane@example.com", "urgent"), False),
    ],
)
def test_only_a_header_that_is_plainly_a_name_or_was_given_is_kept(write, header, kept):
    path = write([header, *ROWS])
    for text in None, "1":
        examples = read_examples(path, text=text)
        assert (pairs(examples), examples.text_column) == (ROWS, header[0] * kept)
    assert read_examples(path, text=header[0]).text_column == header[0]


@pytest.mark.parametrize("header", [[], ["feedback"], ["内容"]])
@pytest.mark.parametrize(
    "texts",
    [
        ["很好,我喜欢", "不好,太贵了", "还行,一般般"],
        ["很好看", "不好看", "还行吧"],
        ["It cost 1,000 dollars", "2,500 is too much", "nice staff"],
        ['"Great" is the word', "bad food here"],
        ['"Never again', "bad food here"],
        ["nice staff", "good;very good", "bad;so bad", "fine;ok then"],
    ],
)
def test_one_column_loses_no_text(write, header, texts):
    assert read_texts(write("\n".join(header + texts)), encoding="utf-8")[0] == texts


@pytest.mark.parametrize("mark", ",;|\t")
def test_a_first_row_of_one_cell_is_a_title_only_above_a_table(write, mark):
    texts = [f"good{mark}very good", f"bad{mark}so bad", f"fine{mark}ok then"]
    assert read_texts(write("\n".join(["feedback", *texts])))[0] == texts
    titled = write("\n".join(["Survey", f"mood{mark}said", *texts]))
    assert read_texts(titled)[0] == ["very good", "so bad", "ok then"]


def test_a_word_above_words_is_a_text(write):
    assert read_texts(write("Excellent\nAwful\nFine\n"))[0] == ["Excellent", "Awful", "Fine"]


def test_chinese_texts_beside_labels_are_a_table(write):
    assert read_texts(write(CHINESE))[0] == [text for text, _ in CHINESE]


@pytest.mark.parametrize("header", ["id\tbody\n", ""])
@pytest.mark.parametrize("gap", ["2\t", "2"])
def test_a_txt_table_can_lack_a_text(write, header, gap):
    path = write(f"{header}1\tgood one\n{gap}\n3\tbad one\n", "export.txt")
    assert read_texts(path)[0] == ["good one", "", "bad one"]


def test_a_known_word_between_commas_makes_no_txt_table(write):
    lines = ["Thanks, message, received", "Good, but, slow", "Bad, very, bad"]
    assert read_texts(write("\n".join(lines), "lines.txt"))[0] == lines
    assert read_texts(write([HEADER, *ROWS], "table.txt"))[0] == [text for text, _ in ROWS]


def test_a_prompt_that_looks_like_its_answers(write):
    rows = [(f"Where is my parcel number {n}?", "ab"[n % 2]) for n in range(8)]
    assert pairs(read_examples(write([("What went wrong?", "team"), *rows]))) == rows
    path = write([("Where was the parcel last seen?", "team"), *rows])
    with pytest.raises(ValueError, match=r"'team' \(row 1\).*If row 1 is the header"):
        read_source(path)
    assert pairs(read_examples(path, label="team")) == rows
