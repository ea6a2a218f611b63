import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddlemate.model.bundle import Identity
from paddlemate.report.redaction import redacted
from support.cli import in_process
from support.leaks import ADDRESSES, HEALTHY, SECRETS
from support.logs import CUDART_MISSING, CUDNN_WARNING_THEN_NO_MEMORY, ONE_OF_EACH, OUT_OF_MEMORY
from support.saving import cut

NOBODY = Identity()
UUID = "8932f937-d72c-4106-c12f-20bd9faed9f6"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/wangfang/a.py", "/home/USER-1/a.py"),
        ("cd /Users/li", "cd /Users/USER-1"),
        (r"C:\Users\张三\a.py", r"C:\Users\USER-1-NON-ASCII\a.py"),
        (r"'c:\\users\\Иван Петров\\a'", r"'c:\\users\\USER-1-NON-ASCII\\a'"),
        (r"PS C:\Users\Ann O'Neil> python", r"PS C:\Users\USER-1> python"),
        (r"C:\Users\annlee is not in D:\x", r"C:\Users\USER-1 is not in D:\x"),
        (json.dumps("C:\\Users\\张三\\a"), r'"C:\\Users\\USER-1-NON-ASCII\\a"'),
        (f"file:///C:/Users/{quote('张三')}/a 张三", "file:///C:/Users/USER-1-NON-ASCII/a USER-1-NON-ASCII"),
        (r"/mnt/c/Users/annlee/x C:\Users\Public\y", r"/mnt/c/Users/USER-1/x C:\Users\Public\y"),
        ("(base) annlee@lab-07:~/ocr$ ping lab-07", "(base) USER-1@HOST-1:~/ocr$ ping HOST-1"),
        ("[root@gpu7 ~]# the root cause", "[USER-1@HOST-1 ~]# the root cause"),
        ("https://li:p@ss/w0rd@mirror.example/simple", "https://USER-1:SECRET-1@mirror.example/simple"),
        ("https://abcdef123456@mirror.example/a.git@main", "https://SECRET-1@mirror.example/a.git@main"),
        ("https://c.example/t/ab-0123456789abcdef/x", "https://c.example/t/SECRET-1/x"),
        ("/f?X-Amz-Signature=0a1b2c&page=2", "/f?X-Amz-Signature=SECRET-1&page=2"),
        ("Authorization: Basic bGk6cHc=\nnext", "Authorization: Basic SECRET-1\nnext"),
        ("{'Authorization': 'token abc123xyz', 'a': 1}", "{'Authorization': 'token SECRET-1', 'a': 1}"),
        ("HF_TOKEN=abcdef123 then abcdef123", "HF_TOKEN=SECRET-1 then SECRET-1"),
        ('{"password": "two words"}', '{"password": "SECRET-1"}'),
        ("use hf_" + "a1" * 15 + " now", "use SECRET-1 now"),
        (f"GPU 0 (UUID: GPU-{UUID})", "GPU 0 (UUID: GPU-UUID-1)"),
        ("    Serial Number      : 1320221012345", "    Serial Number      : SERIAL-1"),
        ("mail ann.lee@example.org", "mail EMAIL-1"),
        ("http://10.2.3.4:8080 http://127.0.0.1:80", "http://IP-1:8080 http://127.0.0.1:80"),
    ],
)
def test_the_value_goes_and_the_rest_stays(text, expected):
    assert redacted(text, NOBODY) == expected


def test_what_is_not_private_stays_readable():
    plain = (
        "pad_token: [PAD], eos_token_id=2, max_tokens=512, token: 17, nvidia-cudnn-cu11==8.9.6.50 img@2x.png"
    )
    texts = (CUDART_MISSING, OUT_OF_MEMORY, CUDNN_WARNING_THEN_NO_MEMORY, plain, *ONE_OF_EACH.values())
    assert redacted(texts, Identity(users=("root", "paddle"), hosts=("gpu",))) == texts


@pytest.mark.parametrize(("line", "value"), [*SECRETS, *ADDRESSES], ids=lambda text: text[:24])
def test_a_secret_or_an_address_goes_and_so_does_its_repetition(line, value):
    assert value not in "\n".join(redacted((line, f"again {value}"), NOBODY))


@pytest.mark.parametrize("line", [*HEALTHY, "10.3.5.147"], ids=lambda text: text[:24])
def test_versions_hashes_and_public_addresses_stay(line):
    assert redacted(line, NOBODY) == line


def test_a_bug_report_gives_away_no_secret_and_no_address(tmp_path):
    leaks = [*SECRETS[:2], *SECRETS[9:14], *SECRETS[18:22], *ADDRESSES[:5]]
    (tmp_path / "log").write_text("".join(f"{line}\n" for line, _ in leaks) + "QuuxError: no frob\n")

    report = in_process("explain", tmp_path / "log", "--report")["bug_report"]

    assert all(words in report for words in ("dl.cloudsmith.io/SECRET-", "eth0:IP-", "QuuxError"))
    assert [value for _, value in leaks if value in report] == []


def test_the_thousandth_value_is_sought_like_the_first():
    names = [f"person{n:04}" for n in range(1000)]
    texts = ("".join(f"/home/{name}/a\n" for name in names), f"İ\udcff {names[-1].upper()}\nwrote")
    assert redacted(texts, NOBODY)[1] == "İ\udcff USER-1000\nwrote"


def test_one_value_has_one_placeholder_everywhere_and_two_have_two():
    texts = {"first": "owner wangfang on lab-07", "then": "/home/annlee/a C:/Users/WangFang/b /srv/wf/env"}
    assert redacted(texts, Identity(hosts=("lab-07",), homes=("/srv/wf",))) == {
        "first": "owner USER-1 on HOST-1",
        "then": "/home/USER-2/a C:/Users/USER-1/b HOME-1/env",
    }


_PLACES = [
    "/home/{}/x",
    "C:\\Users\\{}\\x",
    "'C:\\\\Users\\\\{}\\\\x'",
    "https://u:{}@h.example/",
    "api_key={} ",
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    secret=st.text("qzjx79张Жñ", min_size=8, max_size=24),
    place=st.sampled_from(_PLACES),
    indent=st.integers(0, 90),
)
def test_no_planted_secret_is_left_wherever_a_terminal_wraps(secret, place, indent):
    text = cut(f"{'.' * indent} {place.format(secret)} {'.' * 170}\nagain {secret}", 80)
    assert secret not in redacted(text, NOBODY).replace("\n", "")
