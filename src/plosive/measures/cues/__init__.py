"""The cues of obstruents, measured from the recording at the landmarks of finished rows.

Each module is one family of cues. docs/cues.md defines every column.
"""
