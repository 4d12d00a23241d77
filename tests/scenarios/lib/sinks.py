"""Usage: sinks.py DIRECTORY [mail]

Webhooks on loopback port 8900: a POST to /NAME/... adds a line to NAME.got, with a word on its signature before the
body. /silent never answers. With `mail`, aiosmtpd listens too: on 8587 it insists on STARTTLS and a login, and on 8025
it offers neither. Each mail becomes a line of mail.got, as a mail reader would decode it.
"""

import hmac
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

os.chdir(sys.argv[1])


def keep(name, line):
    with open(name + ".got", "a", encoding="utf-8") as file:
        file.write(line + "\n")


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        name = self.path.split("/")[1]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        signature = self.headers["X-Agentmon-Signature"]
        expected = "sha256=" + hmac.new(b"hush-key", body, "sha256").hexdigest()
        keep(name, {None: "unsigned", expected: "signed"}.get(signature, "forged") + " " + body.decode())
        if name == "silent":
            threading.Event().wait()
        self.send_response(404 if name == "missing" else 204)
        self.end_headers()

    def log_message(self, *_):
        pass


def start_mail():
    import email.policy
    import ssl

    from aiosmtpd.controller import Controller
    from aiosmtpd.smtp import AuthResult

    class Mailbox:
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address.startswith("gone@"):
                return "550 no such user"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):
            mail = email.message_from_bytes(envelope.content, policy=email.policy.strict)
            lines = [f"rcpt={','.join(envelope.rcpt_tos)}", *(f"{key}: {value}" for key, value in mail.items())]
            keep("mail", "|".join(lines + mail.get_content().splitlines()))
            return "250 OK"

    def check_login(server, session, envelope, mechanism, login):
        return AuthResult(success=(login.login, login.password) == (b"robot", b"hush-password"), handled=False)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("mail.crt", "mail.key")
    both = {"hostname": "127.0.0.1", "server_hostname": "mail.example.org", "ready_timeout": 60}
    Controller(Mailbox(), port=8025, **both).start()
    Controller(Mailbox(), port=8587, tls_context=tls, require_starttls=True, auth_required=True,
               authenticator=check_login, **both).start()


if "mail" in sys.argv[2:]:
    start_mail()
with ThreadingHTTPServer(("127.0.0.1", 8900), Webhook) as webhooks:
    keep("ready", "")
    webhooks.serve_forever()
