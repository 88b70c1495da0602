"""A Git repository over smart HTTP on loopback, for controllers that run in the sandbox."""

import email
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class GitServer(ThreadingHTTPServer):
    """`git` works on its repository, with the given folder as the work tree."""

    def __init__(self, work_tree):
        super().__init__(("127.0.0.1", 0), _Backend)
        self.work_tree, self.url = work_tree, f"http://127.0.0.1:{self.server_port}/repository.git"
        self.git("init", "--initial-branch=main")
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def commit(self, folder):
        """Returns whether anything in it had changed, and the commit."""
        self.git("add", "--all", folder)
        has_changed = bool(self.git("diff", "--cached", "--name-only"))
        self.git("commit", "--allow-empty", "--message=Bundle")
        return has_changed, self.git("rev-parse", "HEAD")

    def git(self, *arguments):
        places = [f"--git-dir={self.work_tree}/repository.git", f"--work-tree={self.work_tree}"]
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        command = ["git", *places, *author, *arguments]
        return subprocess.check_output(command, cwd=self.work_tree, text=True).strip()

    def close(self):
        self.shutdown()
        self.server_close()


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.work_tree),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        asked = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.check_output(["git", "http-backend"], input=asked, env=variables)
        head, _, body = answer.partition(b"\r\n\r\n")
        headers = email.message_from_bytes(head)
        self.send_response(int(headers.get("Status", "200")[:3]))
        self.send_header("Content-Type", headers.get("Content-Type", "text/plain"))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
