def fit() -> None:
    raise NotImplementedError
