"""Replays invented providers day by day, and reports which planted stories were told, when, and what else was.

    python benches/stories.py SHAREPULSE [--seed N] [--customers N] [--only PART ...] [--keep FOLDER] [--digests]

Each part is a provider of its own, with its own random numbers: `usage` (story_usage.py), `accounts`
(story_accounts.py) and `prospects` (story_prospects.py). `--keep` leaves their files and stores in a new folder.
`--digests` also runs `notify` on each of the last days of `usage`, through a webhook on this machine, and prints
what the owners were sent.
"""

import argparse
import datetime as dt
import http.server
import json
import pathlib
import random
import tempfile
import threading

import story_accounts
import story_prospects
import story_usage
from story_provider import LAST, Provider

PARTS = {"usage": story_usage.measure, "accounts": story_accounts.measure, "prospects": story_prospects.measure}


class PrintingWebhook(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        print(f"\n======== {message['date']}\n{message['text']}")
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def print_digests(provider: Provider) -> None:
    server = http.server.HTTPServer(("127.0.0.1", 0), PrintingWebhook)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with open(provider.folder / "sharepulse.toml", "a") as config:
        config.write(f'[[alerts.webhooks]]\nformat = "json"\nurl = "http://127.0.0.1:{server.server_port}"\n')
    for ago in range(110, 10, -1):
        provider.run(LAST - dt.timedelta(ago), "notify")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sharepulse", type=pathlib.Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--customers", type=int, default=400)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--keep", type=pathlib.Path)
    parser.add_argument("--digests", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.only:
            provider = Provider(args.sharepulse, (args.keep or pathlib.Path(scratch)) / part)
            provider.folder.mkdir(parents=True)
            print(f"\n== {part}\n")
            PARTS[part](provider, args.customers, random.Random(args.seed if part == "usage" else f"{part}{args.seed}"))
            if args.digests and part == "usage":
                print_digests(provider)


if __name__ == "__main__":
    main()
