"""A fitted model in a notebook."""

import protolearn as pl


def test_a_fitted_model_shows_its_form_cases_and_relevances_as_text(patients):
    X, y, cost = patients()
    X = X.rename(columns={"crp": "<b>crp"})
    for model in (pl.AutoLVQ().fit(X, y), pl.AutoLVQRegressor().fit(X, cost), pl.GMLVQ().fit(X, y)):
        html = model._repr_mimebundle_()["text/html"]
        assert (
            f"<td>&lt;b&gt;crp</td><td>{model.relevances_[1]:.0%}" in html and "prototype 1" in html
        )
        assert ("form" in html) == hasattr(model, "form_")
    assert "AutoLVQ" in pl.AutoLVQ()._repr_html_()
