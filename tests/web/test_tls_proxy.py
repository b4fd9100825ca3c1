"""The search page behind nginx, over TLS and under a path of its own."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect
from prose import between
from serving import serving

import retold

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate own.pem;
        ssl_certificate_key key.pem;
        location /library/ {{ proxy_pass {address}; }}
    }}
}}
"""
CERTIFY = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out own.pem"


@contextmanager
def proxy_for(server, nginx, folder):
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(CONFIGURATION.format(port=port, address=server.address))
    command = [nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("event method" in line for line in process.stderr)  # it listens by then
            yield f"https://127.0.0.1:{port}/library/"
        finally:
            process.terminate()


def test_a_search_a_reload_and_the_proxys_own_limit(browser, needs, prose, tmp_path):
    needs(nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")
    retold.Index(tmp_path / "index").add({"source": between("a", quoted := prose(30), prose)})
    page = browser.new_page(ignore_https_errors=True)
    arguments = "serve", tmp_path / "index", "--port", 0, "--token", "s3"
    with serving(*arguments) as server, proxy_for(server, nginx, tmp_path) as address:
        page.goto(address)
        page.get_by_label("The document").fill(quoted)
        page.get_by_role("button", name="Find sources").click()
        page.get_by_label("Token").fill("s3")
        page.keyboard.press("Enter")
        expect(page.locator(".score b")).to_have_text("100%")
        page.reload()
        expect(page.locator("#sources mark")).to_have_text(quoted)

        page.get_by_text("← Back").click()
        file = {"name": "long.txt", "mimeType": "text/plain", "buffer": b"word " * 400_000}
        page.locator("#check input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Find sources").click()
        expect(page.get_by_role("alert")).to_contain_text("more than the server takes at once")
    page.close()
