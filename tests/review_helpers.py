import csv

from lenet5.documents.pile import pile_of
from lenet5.editing.draft import Draft
from lenet5.region import Layout, Region
from lenet5.review.kept_sheet import KeptSheet
from lenet5.review.session import ReviewSession


def read_all(session):
    while session.read_next():
        pass
    return session


def opened(work, files, *regions, layout=None):
    work.mkdir(exist_ok=True)
    layout = layout or Layout(regions=regions or (Region(),))
    pile = pile_of(map(str, files))
    return read_all(ReviewSession(work, pile, layout, "auto", KeptSheet(work / "out.csv")))


def changed(session, layout, origins=None):
    """Save a set-up as the page does. Without `origins`, a region is the one that had its name."""
    names = {region.name for region in session.layout.regions}
    same = {region.name: region.name for region in layout.regions if region.name in names}
    session.change(Draft(layout, same if origins is None else origins), lambda: None)
    return read_all(session)


def page_ids(session):
    return [one["id"] for one in session.to_dict()["pages"]]


def values(session, page=0):
    return {one["key"]: one for one in session.page(page_ids(session)[page])["values"]}


def type_in(session, key, text, was=None, page=0, number=None):
    box = list(values(session, page)[key]["box"])
    session.correct(page_ids(session)[page], key, text, was, box, number)


def rows_of(session):
    return list(csv.reader(session.sheet(".csv").decode("utf-8-sig").splitlines()))
