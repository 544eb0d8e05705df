"""The public data sets that a config can name. Imports nothing heavy."""

from dataclasses import dataclass, field
from typing import Any

from recsys_cli.data.checksums import SHA256

Counts = tuple[int | None, int | None, int | None]


@dataclass(frozen=True)
class Entry:
    title: str
    licence: str
    citation: str
    counts: Counts
    """The published numbers of ratings, users and items."""
    file: str = ""
    """A pattern for the name of the ratings file. Without it, the data is its own split."""
    own_split: tuple[tuple[str, str], ...] = ()
    """The names of (train, test) files."""
    format: str = "table"
    reading: dict[str, Any] = field(default_factory=dict)
    """The keys of `dataset` that say how to read the files."""
    column_names: tuple[str, ...] = ()
    """What `keep` and `test_only` may call the columns of a file without a header."""
    duplicates: str | None = None
    """The rule for repeated pairs, unless the config has one."""
    counts_lines: bool = False
    """Whether the published number of ratings counts a repeated pair each time."""
    candidates: str = ""
    """The name of a file that lists each user's negative items."""
    propensities: str = ""
    """The name of a file with the chance that each rating is observed."""
    archive: str = ""
    """The file as it is distributed."""
    url: str = ""
    checksum: str = ""
    by_hand: str = ""
    """How to get a set that cannot be downloaded."""
    files: dict[str, str | None] = field(default_factory=dict)
    """In place of an archive: each file below `url`, with its checksum if one is known."""

    def required(self) -> list[str]:
        """A pattern for each file that must be there."""
        split = [file for pair in self.own_split for file in pair]
        return [self.file] if self.file else list(self.files) or split


_GROUPLENS = "https://files.grouplens.org/datasets/"
_ZENODO = "https://zenodo.org/records/6090214/files/"
_NOT_SHARED = "research use only; may not be redistributed"
_NON_COMMERCIAL = "non-commercial use only"
_CELMA = "Celma, Music Recommendation and Discovery in the Long Tail, Springer 2010; Last.fm"
_GITHUB = "https://raw.githubusercontent.com/"
_SOURCES_TERMS = "research use, under the terms of the original data"
_THREE_COLUMNS = {"columns": {"user": 1, "item": 2, "rating": 3, "timestamp": None}}
_FOUR_COLUMNS = {"columns": {"user": 1, "item": 2, "rating": 3, "timestamp": 4}}
_NO_RATINGS = {"columns": {"user": 1, "item": 2, "rating": None, "timestamp": 4}}
_NCF_FILES = ["ml-1m.train.rating", "ml-1m.test.rating", "ml-1m.test.negative"]
_USUAL_NAMES = ("user", "item", "rating", "timestamp")


def _movielens(size: str, counts: Counts, file: str, **more: Any) -> Entry:
    archive = f"ml-{size.lower()}.zip"
    return Entry(
        f"MovieLens {size}",
        more.pop("licence", _NOT_SHARED),
        "Harper and Konstan, The MovieLens Datasets: History and Context, ACM TiiS 2015",
        counts,
        file,
        reading=_FOUR_COLUMNS,
        column_names=_USUAL_NAMES,
        archive=archive,
        url=f"{_GROUPLENS}movielens/{archive}",
        **more,
    )


def _lightgcn(name: str, title: str, counts: Counts, source: str) -> Entry:
    return Entry(
        f"{title} (LightGCN's split)",
        _SOURCES_TERMS,
        f"He et al., LightGCN, SIGIR 2020; the split of Wang et al., SIGIR 2019; {source}",
        counts,
        own_split=(("train.txt", "test.txt"),),
        format="adjacency",
        duplicates="latest",
        url=f"{_GITHUB}gusye1234/LightGCN-PyTorch/947ca2b3b1d2d3545b114145710cb06c4e57b3d2/"
        f"data/{name}/",
        files=_with_checksums(name, ["train.txt", "test.txt"]),
    )


def _umap22(name: str, title: str, counts: Counts, folder: str) -> Entry:
    own_split = tuple((f"{fold}/train.tsv", f"{fold}/test.tsv") for fold in range(5))
    return Entry(
        f"{title} (UMAP 2022 splits)",
        _SOURCES_TERMS,
        "Anelli et al., Top-N Recommendation Algorithms: A Quest for the State-of-the-Art, "
        "UMAP 2022",
        counts,
        own_split=own_split,
        reading=_NO_RATINGS,
        column_names=_USUAL_NAMES,
        duplicates="latest",
        counts_lines=True,
        url=f"{_GITHUB}sisinflab/Top-N-Recommendation-Algorithms-A-Quest-for-the-State-of-the-Art/"
        f"2e6645ed27fbfd7b84f02c50ab9dccc435b60b1a/data/{folder}/splitting/",
        files=_with_checksums(name, [file for pair in own_split for file in pair]),
    )


def _with_checksums(name: str, files: list[str]) -> dict[str, str | None]:
    return {file: SHA256.get(name, {}).get(file) for file in files}


CATALOGUE = {
    "demo": Entry(
        "Synthetic demo data",
        "generated on this machine; free to use",
        "none: the ratings are synthetic",
        (None, None, None),
        format="synthetic",
    ),
    "ml-100k": _movielens(
        "100K",
        (100_000, 943, 1_682),
        "u.data",
        own_split=tuple((f"u{fold}.base", f"u{fold}.test") for fold in range(1, 6)),
        checksum="sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
    ),
    "ml-1m": _movielens(
        "1M",
        (1_000_209, 6_040, 3_706),
        "ratings.dat",
        checksum="sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    ),
    "ml-10m": _movielens(
        "10M",
        (10_000_054, 69_878, 10_677),
        "ratings.dat",
        checksum="md5:ce571fd55effeba0271552578f2648bd",
    ),
    "ml-20m": _movielens(
        "20M",
        (20_000_263, 138_493, 26_744),
        "ratings.csv",
        checksum="sha256:96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3",
    ),
    "ml-25m": _movielens(
        "25M",
        (25_000_095, 162_541, 59_047),
        "ratings.csv",
        checksum="sha256:8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa",
    ),
    "ml-32m": _movielens(
        "32M",
        (32_000_204, 200_948, 84_432),
        "ratings.csv",
        licence="research use only",
        checksum="md5:d472be332d4daa821edc399621853b57",
    ),
    "netflix": Entry(
        "Netflix Prize",
        _NOT_SHARED,
        "Bennett and Lanning, The Netflix Prize, KDD Cup and Workshop 2007",
        (100_480_507, 480_189, 17_770),
        r"mv_\d+\.txt|combined_data_\d\.txt",
        format="netflix",
        archive="nf_prize_dataset.tar.gz",
        checksum="md5:a8f23d2d76461211c6b4c0ca6df2547d",
        by_hand="Netflix has withdrawn it; Kaggle's combined_data_1.txt to _4.txt work too",
    ),
    "lastfm-1k": Entry(
        "Last.fm 1K",
        _NON_COMMERCIAL,
        _CELMA,
        (898_073, 992, 174_091),
        "userid-timestamp-artid-artname-traid-traname.tsv",
        format="lastfm-1k",
        archive="lastfm-dataset-1K.tar.gz",
        url=f"{_ZENODO}lastfm-dataset-1K.tar.gz",
        checksum="md5:a79a6808f54f73354789a9fb02cb1e41",
    ),
    "lastfm-360k": Entry(
        "Last.fm 360K",
        _NON_COMMERCIAL,
        _CELMA,
        (17_559_530, 359_347, None),
        "usersha1-artmbid-artname-plays.tsv",
        format="lastfm-360k",
        duplicates="sum",
        counts_lines=True,
        archive="lastfm-dataset-360K.tar.gz",
        url=f"{_ZENODO}lastfm-dataset-360K.tar.gz",
        checksum="md5:635e6ed3fc873aa4ba33aba0ebce02b1",
    ),
    "lastfm-2k": Entry(
        "Last.fm 2K (HetRec 2011)",
        _NON_COMMERCIAL,
        "Cantador, Brusilovsky and Kuflik, HetRec 2011 workshop at RecSys; Last.fm",
        (92_834, 1_892, 17_632),
        "user_artists.dat",
        reading=_THREE_COLUMNS,
        archive="hetrec2011-lastfm-2k.zip",
        url=f"{_GROUPLENS}hetrec2011/hetrec2011-lastfm-2k.zip",
        checksum="md5:296d61afe4e8632b173fc2dd3be20ce2",
    ),
    "cm100k": Entry(
        "CM100k",
        "research use",
        "Cañamares and Castells, SIGIR 2017",
        (103_584, 1_054, 1_084),
        "data.txt|ratings.txt",
        reading=_THREE_COLUMNS,
        column_names=("user", "item", "rating", "known"),
        archive="data.txt",
        url=f"{_GITHUB}ir-uam/SIGIR2018/"
        "01d4c08e79772237ceac99231bfce314bbea6b77/datasets/cm100k/data.txt",
        checksum="sha256:d8d5f446a9ec6df158bf172426088e609a5c3f63eb87df7b805dd19b7dfa4402",
    ),
    "yahoo-r3": Entry(
        "Yahoo! Music R3",
        _NOT_SHARED,
        "Yahoo! Webscope R3; Marlin and Zemel, RecSys 2009",
        (365_704, 15_400, 1_000),
        own_split=(
            (
                "ydata-ymusic-rating-study-v1_0-train.txt",
                "ydata-ymusic-rating-study-v1_0-test.txt",
            ),
        ),
        reading=_THREE_COLUMNS,
        by_hand="Yahoo gives it out under its Webscope agreement",
    ),
    "coat": Entry(
        "Coat",
        "research use",
        "Schnabel et al., Recommendations as Treatments, ICML 2016",
        (11_600, 290, 300),
        own_split=(("train.ascii", "test.ascii"),),
        format="matrix",
        propensities="propensities.ascii",
        archive="coat.zip",
        url="https://www.cs.cornell.edu/~schnabts/mnar/coat.zip",
        checksum="sha256:6073d0b515ed1f6e830e4fead66dc76ad7991a7553eaa58e228b234a9d19daed",
    ),
    "ncf-ml-1m": Entry(
        "MovieLens 1M (NCF's split)",
        _SOURCES_TERMS,
        "He et al., Neural Collaborative Filtering, WWW 2017; GroupLens",
        (1_000_209, 6_040, 3_706),
        own_split=((_NCF_FILES[0], _NCF_FILES[1]),),
        reading=_NO_RATINGS,
        column_names=_USUAL_NAMES,
        duplicates="latest",
        candidates=_NCF_FILES[2],
        url=f"{_GITHUB}hexiangnan/neural_collaborative_filtering/"
        "4aab159e81c44b062c091bdaed0ab54ac632371f/Data/",
        files=_with_checksums("ncf-ml-1m", _NCF_FILES),
    ),
    "gowalla": _lightgcn("gowalla", "Gowalla", (1_027_370, 29_858, 40_981), "SNAP"),
    "yelp2018": _lightgcn("yelp2018", "Yelp 2018", (1_561_406, 31_668, 38_048), "Yelp"),
    "amazon-book": _lightgcn("amazon-book", "Amazon books", (2_984_108, 52_643, 91_599), "McAuley"),
    "umap22-ml-1m": _umap22(
        "umap22-ml-1m", "MovieLens 1M", (571_531, 5_949, 2_810), "movielens_1m"
    ),
    "umap22-epinions": _umap22("umap22-epinions", "Epinions", (300_475, 8_485, 8_463), "epinions"),
}
