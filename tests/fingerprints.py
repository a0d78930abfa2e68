"""Run this file after a change to bp_core.py, to record it as the core that bp-lab supplies."""

import json

from bp_lab.project import authorship, folder

if __name__ == "__main__":
    marks = authorship.fingerprints(folder.shipped("bp_core.py").read_bytes())
    folder.replace(authorship.SUPPLIED, json.dumps(marks, indent=1) + "\n")
