"""From a file to prepared rows. `reading.py` takes them all at once, `streaming.py` in blocks.

1. `formats/opening.py` picks a `Reader`, which hands out the file as `Table`s of cells.
2. `detect/` finds the header and the label, and gives each column a role, from the first rows.
3. `intake.py` attaches the labels to each table, and takes out the rows that are not wanted.
4. `prepare/deciding.py` surveys every row, and decides the `Preparation`.
5. `prepare/encoding.py` applies that to each table.
"""
