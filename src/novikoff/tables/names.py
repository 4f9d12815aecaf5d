"""Column names that say what their column is for."""

import re

from novikoff.tables.options import name_key

SURE_LABELS = {"label", "labels", "target", "classlabel", "标签", "標籤", "标记"}
LIKELY_LABELS = {
    *("class", "classes", "y", "outcome", "diagnosis", "species", "survived"),
    *("类别", "類別", "分类", "好瓜"),
}
SURE_IDS = {
    "id",
    "indexlevel0",
    "uuid",
    "rowid",
    "rownames",
    "rownumber",
    "unnamed:0",
    "编号",
    "序号",
    "学号",
}
# These may also be measurements, so their values decide.
LIKELY_IDS = {"index", "idx", "no", "nr", "num", "number", "row", "#", "sn", "s/n", "serialno"}
ID_AFFIX = re.compile(r"(?i:.+[\s_.-]id|id[\s_.-].+)|.*[a-z](Id|ID)|.+(编号|序号)")
DATE_NAME = re.compile(r"(?i:(.*[\s_.-])?(date|datetime|timestamp))|.*[a-z]Date|.*日期")
FEATURE = re.compile(r"(?i)(x|y|z|f|feature)_?\d*")


def names_a_label(name: str) -> bool:
    return name_key(name) in SURE_LABELS | LIKELY_LABELS


def names_an_id(name: str) -> bool:
    return name_key(name) in SURE_IDS or ID_AFFIX.fullmatch(name) is not None
