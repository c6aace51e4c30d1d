import getpass
import os
import shutil
import subprocess
from types import SimpleNamespace

from helpers import need
from playwright.sync_api import expect

from benchmarks.broker import listens, wait_for

NGINX = shutil.which("nginx", path=f"{os.environ.get('PATH')}:/usr/sbin")
FOLDERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def test_save_works_behind_nginx_as_it_comes(watch, camera, screen, port, tmp_path):
    running = watch(camera.url, "--config", tmp_path / "a.toml", "--serve", 0)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; user {getpass.getuser()}; pid {tmp_path}/pid; events {{}} "
        f"http {{ access_log off; {''.join(f'{kind}_temp_path {tmp_path};' for kind in FOLDERS)} "
        f"server {{ listen 127.0.0.1:{port}; location /meter/ {{ proxy_pass {running.url}/; }} }} }}"
    )
    command = [need(NGINX, "nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]
    with subprocess.Popen(command) as proxy:
        try:
            wait_for(lambda: listens(port))
            screen.open(SimpleNamespace(url=f"http://127.0.0.1:{port}/meter"), "setup")
            expect(screen("#regions b")).to_have_text("42")
            screen.field("Digits").fill("2")
            screen.press("Save")
            expect(screen("#note")).to_have_text("Saved.")
        finally:
            proxy.terminate()
