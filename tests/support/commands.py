"""The real command line, called in this process, which spares each call an interpreter's start."""

import json

from click.testing import CliRunner

from motorpool_cli import main


class CommandLine:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0):
        words = ["-C", str(self.folder), *map(str, arguments)]
        done = CliRunner().invoke(main, words, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    def error(self, *arguments):
        return self(*arguments, status=1).stderr

    def rows(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def plugin(self, name):
        (row,) = self.rows("plugins", "info", name)
        return row
