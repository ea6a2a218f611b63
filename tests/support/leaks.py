"""Lines that give something away, and lines that only look so. Every value is made up."""

import hashlib
import random
import string


def _key(length, seed):
    letters = string.ascii_letters + string.digits
    return "".join(random.Random(f"{seed}{n}").choice(letters) for n in range(length - 2)) + "7Q"


def _hex(length, seed):
    return hashlib.sha256(str(seed).encode()).hexdigest()[:length]


def _filled(*pairs):
    return [(line.replace("{}", value), value) for line, value in pairs]


SECRETS = _filled(
    ("Looking in indexes: https://dl.cloudsmith.io/{}/acme/ml/python/simple/", _key(16, 1)),
    ("index-url = https://pypi.fury.io/{}/acme/", f"1a2B3-{_key(20, 2)}"),
    ("Downloading https://pypi.corp.example/{}/packages/ocr-1.0-py3-none-any.whl", _hex(32, 3)),
    ("pip install -i https://repo.example/token/{}/simple ocr", "quietmeadowlantern"),
    ("--extra-index-url https://repo.example/{}/simple", "0f8fad5b-d9cb-469f-a165-70867728950e"),
    ("Max retries exceeded with url: /{}/simple/numpy/ (Caused by", _key(24, 4)),
    ("channel https://conda.example/{}/conda-forge/linux-64/repodata.json", _key(20, 5)),
    ("POST https://hooks.slack.com/services/T024BE7LD/B01ABCDEF/{}", _key(24, 6)),
    ("https://open.feishu.cn/open-apis/bot/v2/hook/{}", "7c9e6679-7425-40de-944b-e07fc1f90ae7"),
    ("BosClient(ak={}, region=bj)", _hex(32, 7)),
    ("sk={}", _hex(32, 8)),
    ("{'sk': '{}'}", _hex(32, 9)),
    ("export QIANFAN_SK={}", _key(32, 10)),
    (f"calling with bce-v3/ALTAK-{_key(21, 11)}/{{}} failed", _hex(40, 11)),
    ("signed bce-auth-v1/{}/2026-03-01T08:15:02Z/1800/host/", _hex(32, 12)),
    ("access key id is {}", f"ALTAK{_key(21, 13)}"),
    ("oss login {}", f"LTAI{_key(20, 14)}"),
    ("cos login {}", f"AKID{_key(32, 15)}"),
    ("pwd={}", "hunter2x"),
    ("Server=db;Uid=sa;Pwd={};Database=x", "Tr0ub4dor"),
    ("connect(host='db', pwd='{}')", "sesame open"),
    ("api_key  = {}", _key(20, 16)),
    ('API_KEY    =    "{}"', _key(24, 17)),
    ("password\t:\t{}", "correcthorse"),
    ("access_token   : {}", _hex(40, 18)),
    ("'secret_key' => '{}'", _key(18, 19)),
    ('api_key: str = "{}"', _key(22, 20)),
    ('os.environ["AISTUDIO_ACCESS_TOKEN"] = "{}"', _hex(40, 21)),
    ("DB_PASS={}", "s3cr3tpw"),
    ("app_key={}", _key(16, 22)),
    ("AccountKey={};EndpointSuffix=core.windows.net", f"{_key(60, 23)}=="),
    ("<password>{}</password>", "xmlsecret9"),
    ("curl -u admin:{} https://repo.example", "curlpass1"),
    ("sshpass -p {} ssh gpu", "sshpass77"),
    ("train.py --api_key   {} --lr 0.1", _key(20, 24)),
    ("wandb login {}", _hex(40, 25)),
    ("Authorization:   Bearer {}", _key(30, 26)),
    ("https://li:{}@mirror.example/simple", "p4ssw0rd"),
    ("redis://:{}@cache.example:6379/0", "r3dispass"),
    ("http://localhost:8888/lab?token={}", _hex(48, 27)),
    ("git clone with {}", f"ghp_{_key(36, 28)}"),
    ("hub login {}", f"hf_{''.join(filter(str.isalpha, _key(60, 29)))[:34]}"),
    ("aws id {}", "AKIA" + "QZ3J5T7W2XK4MB6D"),
    ("密码 ： {}", "mima123456"),
)

ADDRESSES = _filled(
    ("gpu7:311:311 [0] NCCL INFO Bootstrap : Using eth0:{}<0>", "10.12.0.7"),
    ("NCCL INFO NET/Socket : Using [0]ib0:{}<0> [1]lo:127.0.0.1<0>", "172.18.3.44"),
    ("NCCL WARN socketStartConnect: Connect to {}<43211> failed", "11.8.0.89"),
    ("NCCL INFO NET/IB : Using [0]mlx5_0:1/RoCE ; OOB bond0:{}%bond0<0>", "fe80::a6bf:1ff:fe5d:9c2e"),
    ("NO_PROXY=localhost,127.0.0.1,{}/16,.corp.example", "10.20.0.0"),
    ("no_proxy={}", "9.135.77.2"),
    ("NO_PROXY=localhost,{}", "git.acme-internal.example"),
    ("PADDLE_TRAINER_ENDPOINTS=127.0.0.1:6170,{}:6170", "192.168.1.23"),
    ("LAUNCH INFO 2026-03-01 08:15:02,123 master: {}:8090", "33.4.5.6"),
    ("python -m paddle.distributed.launch --ips={},127.0.0.1 train.py", "100.64.3.9"),
    ("Connection to {} timed out.", "203.0.113.9"),
    ("inet6 {}/64 scope global", "2001:db8:85a3::8a2e:370:7334"),
    ("http://[{}]:8080/simple", "fd00::12"),
    ("connecting to ::ffff:{}", "10.9.8.7"),
    ("RuntimeError: curl could not reach {}", "10.3.6.14"),
    ("连接{}失败", "10.1.1.200"),
)

HEALTHY = [
    "Successfully installed nvidia-curand-cu12-10.3.5.147 nvidia-cudnn-cu12-9.1.0.70 opencv-python-4.10.0.84",
    "nvidia-cufft-cu11==10.9.0.58",
    "nvidia-curand-cu11        10.3.0.86",
    "libcufft                  10.9.0.58                     0    nvidia",
    "Requirement already satisfied: nvidia-cufft-cu11==10.9.0.58 in ./site-packages (from torch) (10.9.0.58)",
    "but you have opencv-python 4.5.5.64 which is incompatible; requires opencv-python<=4.6.0.66",
    "(from versions: 3.4.0.14, 3.4.10.37, 4.5.5.64)",
    "libcudnn.so.8.9.2.26 libcufft.so.10.9.0.58 cuDNN Version: 8.9.2.26, TensorRT 8.6.1.6",
    "msvcp140.dll is 14.29.30.13, driver 31.0.15.3623, Linux 5.15.153.1-microsoft-standard-WSL2",
    "Downloading https://files.pythonhosted.org/packages/3a/d0/"
    f"{_hex(60, 30)}/numpy-2.3.5-cp311-cp311-manylinux_2_28_x86_64.whl#sha256={_hex(64, 31)}",
    f"https://github.com/PaddlePaddle/Paddle/commit/{_hex(40, 32)}",
    f"https://huggingface.co/PaddlePaddle/PP-OCRv5_server_det/resolve/{_hex(40, 33)}/inference.json",
    "https://paddle-model-ecology.bj.bcebos.com/paddlex/official_inference_model/paddle3.0.0/PP-LCNet_x1_0.tar",
    "https://www.paddlepaddle.org.cn/packages/stable/cu126/ https://pypi.tuna.tsinghua.edu.cn/simple",
    "https://paddle-qa.bj.bcebos.com/paddle-pipeline/Develop-TagBuild-Training-Linux-Gpu-Cuda12/latest/a.whl",
    "https://huggingface.co/Qwen/Qwen2.5-VL-7B-Instruct/tree/main",
    f'"commit": "{_hex(40, 34)}"',
    "PWD=/srv/project OLDPWD=/srv pwd: C:\\project",
    "pad_token  = [PAD], eos_token: </s>, bos_token = <|begin|>, max_tokens = 512, token: 17",
    "task=ocr mask=ignore_index disk=/dev/sda1 peak=123456789012 pass=3 key=image_shape",
    "--- Running IR pass [conv_bn_fuse_pass], fuse_pass: conv_elementwise_add",
    "0   paddle::framework::SignalHandle(char const*, int) phi::Add::Face c10::detail::abc std::bad_alloc",
    "x[::2] y[1::2] a[::-1] 08:15:02 00000000:3B:00.0 cuda:0 sm_86",
    "listening on 127.0.0.1:8080, 0.0.0.0:80, [::1]:80 netmask 255.255.255.0",
    "NO_PROXY=localhost,127.0.0.1,::1,*",
    "Requirement already satisfied: opencv-python in /srv/PaddleOCR-master/site-packages (4.6.0.66)",
    "/srv/server/site-packages/nvidia_curand_cu12-10.3.5.147.dist-info +conda-forge/linux-64::cffi-1.2.3.4-0",
]
