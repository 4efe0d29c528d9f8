"""The part of a schema registry's documented REST API that clients use, on loopback."""

import base64
import json
import re
import ssl
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from cli.protos import descriptors


def failure(code, message):
    return int(str(code)[:3]), {"error_code": code, "message": message}


class Registry:
    def __init__(self, first_id=1, keystore=None):
        self.first_id = first_id
        self.schemas = []
        self.subjects = {}
        self.requests = []
        self.login = None  # USER:PASSWORD, if it asks for one.
        self.outage = None  # The status and the JSON with which it answers everything.
        self.frozen = set()  # Subjects that find any new schema incompatible.
        self.lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.registry = self
        if keystore:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(keystore)
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if keystore else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def add(self, subject, schema, kind="AVRO", references=()):
        entry = {"schema": schema} | ({} if kind == "AVRO" else {"schemaType": kind})
        entry |= {"references": list(references)} if references else {}
        if entry not in self.schemas:
            self.schemas.append(entry)
        number = self.first_id + self.schemas.index(entry)
        if number not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(number)
        return number

    def texts(self, name, entry):
        found = {}
        for one in entry.get("references", []):
            found |= self.texts(one["name"], self.entry(self.subjects[one["subject"]][one["version"] - 1]))
        return found | {name: entry["schema"]}

    def entry(self, number):
        return self.schemas[number - self.first_id]

    def describe(self, number, query, subject=None):
        entry = dict(self.entry(number))
        if query.get("format") == ["serialized"] and entry.get("schemaType") == "PROTOBUF" and " " in entry["schema"]:
            file = descriptors(self.texts("default", entry))[-1]
            entry["schema"] = base64.b64encode(file.SerializeToString()).decode()
        version = {"subject": subject, "version": self.subjects[subject].index(number) + 1} if subject else {}
        return 200, entry | version | {"id": number, "guid": str(uuid.UUID(int=number))}

    def get(self, path, query):
        if found := re.fullmatch(r"/schemas/(ids|guids)/([^/]+)", path):
            number = int(found[2]) if found[1] == "ids" else uuid.UUID(found[2]).int
            if found[1] == "ids" and number >= 2**31:
                return failure(404, "HTTP 404 Not Found")
            is_known = 0 <= number - self.first_id < len(self.schemas)
            return self.describe(number, query) if is_known else failure(40403, "Schema not found")
        if found := re.fullmatch(r"/subjects/([^/]+)/versions/(\w+)", path):
            if (subject := unquote(found[1])) not in self.subjects:
                return failure(40401, "Subject not found")
            return self.describe(
                self.subjects[subject][-1 if found[2] == "latest" else int(found[2]) - 1], query, subject
            )
        return failure(404, "HTTP 404 Not Found")

    def post(self, path, query, body):
        found = re.fullmatch(r"/subjects/([^/]+)(/versions)?", path)
        subject = unquote(found[1])
        if subject in self.frozen:
            return failure(409, "Schema being registered is incompatible with an earlier schema")
        if not found[2] and all(self.entry(one)["schema"] != body["schema"] for one in self.subjects.get(subject, [])):
            return failure(40403, "Schema not found")
        number = self.add(subject, body["schema"], body.get("schemaType", "AVRO"), body.get("references"))
        return self.describe(number, query, subject)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        registry = self.server.registry
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        login = base64.b64decode(self.headers.get("Authorization", "Basic ").split(" ")[1]).decode()
        with registry.lock:
            registry.requests.append(url.path)
            if registry.outage:
                status, answer = registry.outage
            elif registry.login not in (None, login):
                status, answer = failure(401, "Unauthorized")
            elif self.command == "GET":
                status, answer = registry.get(url.path, parse_qs(url.query))
            else:
                status, answer = registry.post(url.path, parse_qs(url.query), json.loads(body))
        text = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass
