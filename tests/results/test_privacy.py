import pytest

from sweeper.model.identity import Identity
from sweeper.results.privacy import Scrubber


@pytest.fixture(autouse=True)
def this_machine(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "carols-laptop.lab.example")
    monkeypatch.setattr("getpass.getuser", lambda: "carol")
    monkeypatch.setattr("os.environ", {"HOME": "/srv/people/carol", "WANDB_API_KEY": "0a1b2c3d4e"})


def scrubber(user="alice", hostname="alice-desktop", **more):
    return Scrubber([Identity("tx2", hostname=hostname, user=user, home=f"/home/{user}")], **more)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("python3 /home/alice/net/train.py", "python3 ~/net/train.py"),
        ("-I/home/alice/include:/home/bob/lib", "-I~/include:~/lib"),
        ("/home/alice2/x /home/alice.b/x /Users/dan/x", "~/x ~/x ~/x"),
        ("/mnt/ssd/home/bob/app", "/mnt/ssd/home/USER/app"),
        ("/srv/people/carol/app", "~/app"),
        ("alice@alice-desktop:~$ ls", "USER@HOST:~$ ls"),
        ("on ALICE-DESKTOP, carols-laptop, carols-laptop.lab.example", "on HOST, HOST, HOST"),
        ("./app --owner alice /data/alice/in", "./app --owner USER /data/USER/in"),
        ("./alice_net alice_weights.pt", "./USER_net USER_weights.pt"),
        ("key 0a1b2c3d4e was refused", "key REDACTED was refused"),
        ("HF_TOKEN=abc DB_PASSWORD='two words' x", "HF_TOKEN=REDACTED DB_PASSWORD='REDACTED' x"),
        ("./app --api-key abc --token=def -v", "./app --api-key REDACTED --token=REDACTED -v"),
        (
            '["--password", "abc"], {"secret": "d"}',
            '["--password", "REDACTED"], {"secret": "REDACTED"}',
        ),
        ("rtsp://cam:p@ss@example.org/1", "rtsp://REDACTED@example.org/1"),
        ("Authorization: Bearer abc.def.ghi", "Authorization: Bearer REDACTED"),
        ("./app hf_" + "aB1" * 11, "./app REDACTED"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b", "a REDACTED b"),
    ],
)
def test_replaces_what_is_private_and_only_once(text, clean):
    assert scrubber().scrub(text) == clean
    assert scrubber().scrub(clean) == clean


@pytest.mark.parametrize(
    ("user", "hostname", "text"),
    [
        (
            "nvidia",
            "tegra-ubuntu",
            "/opt/nvidia/nsight-compute/ncu nvidia-l4t-core nvidia,tegra186",
        ),
        ("ubuntu", "ubuntu", "ubuntu 18.04, gcc 7.5.0-3ubuntu1"),
        ("root", "nano", "run it as root on a nano; /dev/root /rootfs"),
        ("jetson", "orin-nano", "jetson_clocks on an orin-nano"),
        ("max", "tx2", "gpc__cycles_elapsed.max max_pool(float) min,max on tx2"),
        ("ipc", "dram", "--metrics ipc,issued_ipc,dram__bytes.sum"),
        ("al", "a", "local_load_transactions al a"),
        ("tim", "box", "time timeout optimal sandbox"),
        ("sobel", "box", "sobel_filter(int) sobel(int) cv::sobel sobel<3> _Z5sobelPf"),
        ("alice", "box", "--max-tokens 100 --tokenizer=bert sort_by_key<key=int> PWD=/tmp"),
        ("alice", "box", "sudo: a password is required; unexpected token: x"),
    ],
)
def test_leaves_what_merely_looks_like_a_name(user, hostname, text):
    cleaner = scrubber(user, hostname)
    assert cleaner.scrub(text) == text
    assert cleaner.replaced == set()


def test_a_stock_name_goes_where_it_can_only_be_the_users_or_the_hosts():
    text = "nvidia@ubuntu USER=nvidia /media/nvidia/ssd /home/nvidia Linux ubuntu 4.9.253-tegra"
    clean = "USER@HOST USER=USER /media/USER/ssd ~ Linux HOST 4.9.253-tegra"
    assert scrubber("nvidia", "ubuntu").scrub(text) == clean


@pytest.mark.parametrize("host", ["erin@192.0.2.5", "ssh://erin@192.0.2.5:2222"])
def test_knows_the_ssh_destination(host):
    text = "erin could not reach 192.0.2.5 or 192.0.2.50 in 192 s"
    clean = "USER could not reach HOST or 192.0.2.50 in 192 s"
    assert scrubber(hosts=[host, ""]).scrub(text) == clean


def test_knows_the_secrets_of_the_workloads_environment():
    cleaner = scrubber(environment={"LICENSE_KEY": "plum-tree", "MODEL": "resnet50"})
    assert cleaner.scrub("resnet50 with plum-tree") == "resnet50 with REDACTED"


def test_says_what_it_replaced():
    cleaner = scrubber()
    cleaner.scrub("/home/alice/app on alice-desktop")
    assert cleaner.replaced == {"home paths", "host names"}
