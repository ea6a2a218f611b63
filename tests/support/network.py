import socket
import ssl

from support.cli import must, paddlemate

CERTIFICATE_VARIABLES = ("PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


def planned(prefix, *options, **variables):
    return paddlemate("install", "--env", prefix, "--device", "cpu", "--dry-run", *options, **variables)


def planned_with_conda(folder, channel_url, **variables):
    python = ["--python", "3.11", "--conda"]
    options = ["--new", folder, *python, "--device", "cpu", "--dry-run"]
    return paddlemate("install", *options, CONDA_CHANNEL_ALIAS=channel_url, **variables)


def make_certificate(folder):
    """Self-signed, for loopback, and for PyPI's name behind a proxy on loopback."""
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1,DNS:pypi.org"]
    made = ["-keyout", folder / "server.key", "-out", folder / "server.pem", "-days", "3650"]
    must(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *made, *names])
    return folder / "server.pem"


def tls_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    return context


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def load_mirrors(folder, **urls):
    """In place of the real ones."""
    rows = "".join(f'{id} = {{ name = "{id}", index = "{url}/simple" }}\n' for id, url in urls.items())
    (folder / "mirrors.toml").write_text(f"format = 1\ndate = 2099-01-01\n[mirrors]\n{rows}")
    assert paddlemate("settings", "--tables", folder / "mirrors.toml").code == 0
