import json
from http.server import BaseHTTPRequestHandler

from hbench_client import sender
from hbench_client.run import Run
from hbench_client.site import Site
from tests.programs import wait_for
from tests.registries.publishing import serve


def test_receipts_go_on_through_an_outage_and_a_refused_plan(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sender, "AFTER_A_FAILURE", 0.05)
    monkeypatch.setattr(sender, "BETWEEN_BATCHES", 0.05)
    outage, received = [503] * 3, []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, route = self.rfile.read(int(self.headers["Content-Length"])), self.path.rpartition("/")[2]
            status = 429 if route == "plan" else outage.pop() if route == "receipts" and outage else 200
            if (route, status) == ("receipts", 200):
                received.extend(each["trial_id"] for each in json.loads(body)["receipts"])
            self.send_response(status)
            self.send_header("Retry-After", "3600" if route == "plan" else "0")
            self.end_headers()
            self.wfile.write(b"{}")

    with serve(Handler) as address:
        run = Run(tmp_path, "job", {}, {}, "a token")
        (sending := sender.Sender(run, Site(address, "a token"))).start()
        sending.has_tried.wait()
        for trial_id in "ab":
            run.add({"trial_id": trial_id})
            sending.wake()
            wait_for(lambda wanted=trial_id: wanted in received)
        sending.finish(5)
    assert received == ["a", "b"] and capsys.readouterr().err.count("warning") == 1
