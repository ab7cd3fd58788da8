import json
import os
import select
import shutil
import socket
import subprocess
import sys

import pytest

from floorwalker import Shop, optional_dependencies
from floorwalker.embeddings.transformer import vector_index
from floorwalker.embeddings.transformer.encoder import Encoder
from floorwalker.embeddings.transformer.model_loader import DEFAULT_MODEL, find_model_files
from floorwalker.errors import FloorwalkerError


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the real model is given."""
    texts, encode_texts = [], Encoder.encode_texts
    monkeypatch.setattr(Encoder, "encode_texts", lambda self, new: texts.extend(new) or encode_texts(self, new))
    return texts


def test_a_rebuild_embeds_only_what_changed(open_shop, listings, embedded):
    open_shop()
    assert "braided leash green walking dog" in embedded
    embedded.clear()
    listings[0] = (*listings[0][:3], 31, listings[0][4])
    listings[1] = ("leash", "Copper Kettle", *listings[1][2:4], "For soups")
    shop = open_shop()
    assert embedded == ["copper kettle green soups"]
    assert {match.id for match in shop.search("to simmer a stew").products[:2]} == {"kettle", "leash"}


def test_an_interrupted_build_resumes(open_shop, listings, embedded, monkeypatch):
    monkeypatch.setattr(vector_index, "CHUNK", 3)
    open_shop(semantic=False)

    def interrupt_build(done, _):
        if done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        open_shop(progress=interrupt_build)
    assert len(embedded) == 6
    reports = []
    shop = open_shop(progress=lambda *report: reports.append(report))
    assert len(embedded) == len(set(embedded)) > len(listings)
    assert reports == [(0, 9), (3, 9), (6, 9), (9, 9)]
    assert shop.search("to play mozart").products[0].id == "violin"


def test_damaged_files_are_built_again(open_shop, tmp_path):
    expected = open_shop().search("to play mozart").to_dict()
    for path in (tmp_path / "home").rglob("*.arrays"):
        broken = path.read_bytes()[:100]
        path.unlink()
        path.write_bytes(broken)
    assert open_shop().search("to play mozart").to_dict() == expected


def test_a_batch_gives_each_text_its_own_vector(encoder):
    texts = ["tea", "a long woollen scarf with tassels", "", "dog", "word " * 500]
    result = encoder.encode_texts(texts)
    for rank, text in enumerate(texts):
        assert (result @ encoder.encode_text(text)).argmax() == rank


def test_a_model_opens_from_a_directory_and_a_bad_directory_is_explained(open_shop, tmp_path):
    files, directory = find_model_files(DEFAULT_MODEL), tmp_path / "model"
    directory.mkdir()
    for name, source in (("tokenizer.json", files.tokenizer), ("model.onnx", files.graph)):
        with pytest.raises(FloorwalkerError, match=f"has no .*{name}"):
            open_shop(semantic=str(directory))
        (directory / name).write_bytes(source.read_bytes())
    assert open_shop(semantic=str(directory)).search("to play mozart").products[0].id == "violin"
    for name in ("model.onnx", "tokenizer.json"):
        (directory / name).write_text("not a model")
        with pytest.raises(FloorwalkerError, match="not a sentence-embedding model"):
            open_shop(semantic=str(directory))


def test_an_index_directory_holds_the_vectors(open_shop, tmp_path, embedded, monkeypatch):
    shop = open_shop()
    shop.save(tmp_path / "index")
    embedded.clear()
    monkeypatch.setenv("FLOORWALKER_HOME", str(tmp_path / "other"))
    reply = Shop.open(tmp_path / "index", semantic=True).search("to play mozart")
    assert (reply.products, embedded) == (shop.search("to play mozart").products, [])


@pytest.fixture
def load_configured_encoder(encoder, tmp_path):
    def load_encoder(pooling, prompts):
        files = find_model_files(DEFAULT_MODEL)
        shutil.copy(files.tokenizer, tmp_path / "tokenizer.json")
        shutil.copy(files.graph, tmp_path / "model.onnx")
        (tmp_path / "1_Pooling").mkdir()
        (tmp_path / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
        (tmp_path / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
        return Encoder(str(tmp_path))

    return load_encoder


def test_queries_and_documents_get_their_prefixes(load_configured_encoder, encoder):
    configured = load_configured_encoder({"pooling_mode_mean_tokens": True}, {"query": "find: ", "passage": "text: "})
    assert configured.encode_text("tea") == pytest.approx(encoder.encode_text("find: tea"))
    assert configured.encode_texts(["tea"])[0] == pytest.approx(encoder.encode_text("text: tea"))
    assert configured.name != encoder.name


@pytest.mark.parametrize(
    "pooling", [{"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, {"pooling_mode": "max"}]
)
def test_the_configured_pooling_is_used(load_configured_encoder, encoder, pooling):
    assert 0.2 < load_configured_encoder(pooling, {}).encode_text("green tea") @ encoder.encode_text("green tea") < 0.99


def test_an_unknown_pooling_is_refused(load_configured_encoder):
    with pytest.raises(FloorwalkerError, match="pooling mode is 'weightedmean'"):
        load_configured_encoder({"pooling_mode_weightedmean_tokens": True}, {})


def test_a_missing_directory_is_explained(open_shop, tmp_path):
    with pytest.raises(FloorwalkerError, match="is not a directory"):
        open_shop(semantic=str(tmp_path / "absent"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(optional_dependencies, "find_spec", lambda _: None)
    with pytest.raises(FloorwalkerError, match="semantic extra"):
        Encoder()


def test_the_default_imports_no_optional_model(tmp_path, monkeypatch):
    monkeypatch.setenv("FLOORWALKER_HOME", str(tmp_path))
    (tmp_path / "shop.csv").write_text("id,title,price\nmug,Camp Mug,12\n")
    code = "import sys, floorwalker; floorwalker.Shop.open('shop.csv').search('mug'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {
        "floorwalker.embeddings.transformer",
        "floorwalker.llm",
        "onnxruntime",
        "tokenizers",
        "huggingface_hub",
    } & {*loaded}


def test_a_downloaded_model_opens_without_the_hub(encoder):
    code = "from floorwalker.embeddings.transformer.encoder import Encoder; print(Encoder().name)"
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}
        name = subprocess.check_output([sys.executable, "-c", code], env=os.environ | address, text=True, timeout=30)
        assert name.strip() == encoder.name
        assert not select.select([hub], [], [], 0)[0]
