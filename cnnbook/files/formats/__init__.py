"""The formats. Each is one file, with a test of a listing and a reader, and knows no other.

To add one, write its file and list it here.
"""

from cnnbook.files.formats import (
    coco,
    file_names,
    labelme,
    masks,
    picture_folders,
    picture_table,
    pixel_table,
    text_folders,
    text_table,
    voc,
    yolo,
)

FORMATS = [
    picture_folders.FORMAT,
    picture_table.FORMAT,
    file_names.FORMAT,
    pixel_table.FORMAT,
    text_folders.FORMAT,
    text_table.FORMAT,
    yolo.FORMAT,
    coco.FORMAT,
    voc.FORMAT,
    labelme.FORMAT,
    masks.FORMAT,
]
