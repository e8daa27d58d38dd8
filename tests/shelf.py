"""Hands an example's page from the test that solves it to the test that typesets it, across xdist's workers."""

import os
import pickle


class Shelf:
    def __init__(self, tmp_path_factory):
        own = tmp_path_factory.getbasetemp()
        self.folder = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def put(self, path, blocks):
        draft = self.folder / f"{path.name}.part"
        draft.write_bytes(pickle.dumps(blocks))
        draft.replace(self.folder / f"{path.name}.page")

    def get(self, path):
        page = self.folder / f"{path.name}.page"
        return pickle.loads(page.read_bytes()) if page.exists() else None
