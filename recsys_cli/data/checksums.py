"""The SHA-256 of each file of the sets that come as several files.

A file that is not listed is pinned by the commit in its address, and checked by its counts.
"""

SHA256 = {
    "ncf-ml-1m": {
        "ml-1m.test.negative": "127853228a76b7d21c0481e8ef8d00dd009cd5c88670dbdd9e9debfdb9f93de4",
        "ml-1m.test.rating": "231ae11eb060b643a8c58c063cd17ffc743b54f569afb073d1abb6cf126b88b5",
    },
    "gowalla": {
        "test.txt": "099a2a73924e4b754dc6efd730d764f492321b53c38eb93298850c83acf57be3",
    },
    "umap22-ml-1m": {
        "0/test.tsv": "d9e9ddd993f25ec36aa919a79fdea7c14361a1fd63bcdfe91decfb4ad600186f",
        "1/test.tsv": "85868b4158be7eaeaed16f934b24bf277463a2f25679a6a4560d480e3df30085",
        "2/test.tsv": "067c1a818ee07d15de3666b2b998d100240510cc82231b4a68cea6bf8dc7ddd4",
        "3/test.tsv": "21c6a2d609a29f56d50929bc8e03e464f270c92cffd3d20a76ac279f06fb446e",
        "4/test.tsv": "b1488a0cf76bfee26f28c93b600407dc2d82e8d11db3178dba827cd2a28d5bd4",
    },
    "umap22-epinions": {
        "0/test.tsv": "ea6500df6b7497e59d493f40243ff546fe605d65c44e7a7cc6367bc2dfcd0e78",
        "0/train.tsv": "c7057fc42714af5d399632c8e73387b9b0887e18cc7f032e12ba7ef3ac644b41",
        "1/test.tsv": "59b53f0e82b5be6c2ce08de1497ecefd325dc708bf59fde71d2766ea12c99460",
        "1/train.tsv": "1df370282ddf77a34e2521225908ce7d1e79441ed8dbcaa27d21d35d269994e1",
        "2/test.tsv": "ad2d05e0e013dbb23367bae4ea80575e3fc14083a4635a7e578aeaabc2a1dc41",
        "2/train.tsv": "027153659522018ec51e19c254c41f8fdd305439b259e1856e19cb8abf286b4f",
        "3/test.tsv": "5c8274b346a17a8443c363ba8a6875fc092314462b18353c1c00e5b584ff4188",
        "3/train.tsv": "f425763291e52532d05039f70a709e4e818c59120ba305611e2bfb7f512c6f7e",
        "4/test.tsv": "17779a4a36191b6d3dfc4c469d630815a16fb5eab684634ec0f3915c98e08afc",
        "4/train.tsv": "7306c591af64a92d8830d86acd0e9956c67ffd5691f5800bf6bc722b580d50e1",
    },
}
