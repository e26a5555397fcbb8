from playwright.sync_api import expect

from support.tabs import BOTH_SCHEMES

RECORDING, MODEL = "encoder/before/profile-1.json.gz", "encoder/before/model.onnx"
PRODUCT = "/encoder/layer.0/mlp/up/MatMul"


@BOTH_SCHEMES
def test_a_node_leads_to_its_source_node_and_back(visit):
    page = visit(RECORDING, f"#node={PRODUCT}")
    page.locator("[data-panel]").get_by_role("link", name=PRODUCT).click()
    expect(page.locator("h1")).to_have_text("encoder/before/model")
    expect(page.locator("[data-graph] .selected")).to_be_in_viewport()
    expect(page.locator("[data-panel]")).to_contain_text("33,554,432")
    page.locator("[data-panel]").get_by_role("link", name=PRODUCT).click()
    expect(page.locator("h1")).to_have_text("encoder/before")


def test_the_ledger_lists_the_nodes_of_each_fusion(visit):
    page = visit(RECORDING)
    row = page.locator('[data-table="ledger"] tr', has_text="SkipLayerNormalization")
    expect(row).to_contain_text("Add + Add + LayerNormalization")
    row.get_by_role("link").click()
    expect(page.locator('[data-table="nodes"] tbody tr')).to_have_count(6)


def test_each_benchmark_can_be_drawn_on_the_model(visit):
    expect(visit(MODEL).locator(".figures")).to_contain_text("327 M")
    page = visit("sweep/batch=1/threads=1/model.onnx")
    page.get_by_text("Draw another benchmark").click()
    page.get_by_role("link", name="sweep/batch=4/threads=1").click()
    expect(page.locator(".related")).to_contain_text("are from sweep/batch=4/threads=1")
    page.locator("[data-graph]").get_by_role("button", name="Provider").click()
    expect(page.locator("[data-graph] .legend")).to_contain_text("CPU")


def test_the_operators_page_has_a_chart_and_lists_executions_by_node(visit):
    page = visit("operators.html")
    expect(page.locator('[data-chart="executions"]')).to_contain_text("MatMul")
    page.locator("#executions").get_by_role("button", name="By node").click()
    expect(page.locator('[data-table="executions-node"] tbody tr')).to_have_count(10)
