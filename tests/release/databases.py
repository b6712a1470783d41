"""How the first release lays records out in each database. It must not follow a change in the product's code."""

import hashlib
import json
import sqlite3
import zlib
from contextlib import closing
from datetime import UTC, datetime

TABLE = """
CREATE TABLE records (
    kind TEXT NOT NULL, key TEXT NOT NULL, format INTEGER NOT NULL, payload BLOB NOT NULL, expires REAL,
    version TEXT NOT NULL, count INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (kind, key)
)"""
CHUNK = 600  # In place of 900,000, so that a small sample has chunks too. A reader takes any size.


def read_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT kind, key, format, expires, payload, count FROM records ORDER BY 1, 2")
        return [
            {"kind": kind, "key": key, "format": number, "expires": expires}
            | ({"data": json.loads(zlib.decompress(payload.removeprefix(b"z")))} if payload else {"count": count})
            for kind, key, number, expires, payload, count in rows
        ]


def fill_sqlite(path, records):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(TABLE)
        insert = "INSERT INTO records VALUES (:kind, :key, :format, :payload, :expires, 'first', :count)"
        database.executemany(insert, ({"count": 0} | row for row in rows_of(records)))


def fill_firestore(project, records):
    from google.auth.credentials import AnonymousCredentials
    from google.cloud import firestore

    client = firestore.Client(project, AnonymousCredentials())
    batch = client.batch()
    for row in rows_of(records):
        path = f"deskhand_{row.pop('kind')}/{hashlib.sha256(row['key'].encode()).hexdigest()}"
        expires = row["expires"] and datetime.fromtimestamp(row["expires"], UTC)
        batch.create(client.document(path), row | {"expires": expires, "nonce": "first"})
    batch.commit(timeout=60)


def rows_of(records):
    for record in records:
        row = {name: value for name, value in record.items() if name != "data"}
        if "data" not in record:
            yield row | {"payload": b""}
        elif len(packed := zlib.compress(json.dumps(record["data"]).encode())) <= CHUNK:
            yield row | {"payload": b"z" + packed}
        else:
            chunks = {f"{at:032x}": packed[at : at + CHUNK] for at in range(0, len(packed), CHUNK)}
            yield row | {"payload": b"c" + " ".join(chunks).encode()}
            for name, chunk in chunks.items():
                yield row | {
                    "kind": "chunks",
                    "key": f"{row['kind']}/{row['key']}/{name}",
                    "format": 1,
                    "payload": chunk,
                }
