import numpy as np
import pytest


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small file many blocks."""
    from novikoff.tables import streaming

    monkeypatch.setattr(streaming, "PIECE_BYTES", 2000)


@pytest.fixture(scope="session")
def make_rows():
    def make(n_rows, n_classes=2, noise=0.0, gap=0.0, columns=6):
        """Correlated columns of two decimals. With no noise, the best class leads by `gap`."""
        rng = np.random.default_rng(0)
        blend = rng.normal(size=(columns, columns))
        X = (rng.normal(size=(2 * n_rows, columns)) @ blend + 1).round(2)
        scores = (X - 1) @ np.linalg.solve(blend, rng.normal(size=(columns, n_classes)))
        scores += noise * rng.normal(size=scores.shape)
        ranked = np.sort(scores)
        kept = np.flatnonzero(ranked[:, -1] - ranked[:, -2] >= gap)[:n_rows]
        return X[kept], scores.argmax(axis=1)[kept]

    return make


@pytest.fixture
def write_rows(tmp_path):
    def write(name, X, y):
        path, table = tmp_path / name, np.column_stack([X, y])
        names = [*(f"c{j}" for j in range(X.shape[1])), "label"]
        if path.suffix == ".csv":
            np.savetxt(path, table, "%g", ",", header=",".join(names), comments="")
        elif path.suffix == ".npy":
            np.save(path, table)
        elif path.suffix == ".parquet":
            import polars

            polars.DataFrame(table, names).write_parquet(path, row_group_size=50)
        else:
            from sklearn.datasets import dump_svmlight_file

            dump_svmlight_file(X, y, str(path), zero_based=False)
        return path

    return write
