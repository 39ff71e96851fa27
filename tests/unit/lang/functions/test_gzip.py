import gzip
import json
import string
import subprocess
from base64 import b64decode
from random import Random

import pytest


def samples():
    random = Random(7)
    words = ["".join(random.choices(string.ascii_lowercase, k=random.randint(1, 9))) for _ in range(3000)]
    skewed = [2**-n for n in range(26)]
    return {
        "empty": "",
        "one repeated byte": "a" * 70_000,
        "words, over several windows": " ".join(random.choices(words, k=30_000)),
        "few letters, with long chains": "".join(random.choices("abc", k=12_000)),
        "no matches, over several blocks": "".join(random.choices(string.printable, k=40_000)),
        "codes that reach the length limit": "".join(
            random.choices(string.ascii_uppercase, skewed)[0] + random.choice(words)[:2]
            for _ in range(12_000)
        ),
        "stored as it is": "".join(chr(random.randrange(0x20000, 0x2A000)) for _ in range(25)),
        "a repeat at the window's edge": "".join(random.choices(string.digits + "abcdef", k=32_700)) * 3,
    }


SAMPLES = samples()


@pytest.mark.parametrize("name", SAMPLES)
def test_zlib_reads_it_back(call, name):
    assert gzip.decompress(b64decode(call("base64gzip", SAMPLES[name]))).decode() == SAMPLES[name]


@pytest.mark.peers
@pytest.mark.parametrize("name", SAMPLES)
def test_terraform_writes_the_same_bytes(call, terraform, folder, name):
    (folder / "sample").write_bytes(SAMPLES[name].encode())
    answer = subprocess.check_output([terraform, "console"], input=b'base64gzip(file("sample"))', cwd=folder)
    assert b64decode(call("base64gzip", SAMPLES[name])) == b64decode(json.loads(answer))
