from floorwalker.taxonomy import load_taxonomy
from floorwalker.taxonomy.model import DATA_DIRECTORY, read_needs
from floorwalker.taxonomy.type_model import load_type_model
from floorwalker.training.models.data_files import HELD_OUT_NEED_POSITION

TAXONOMY = load_taxonomy()


def test_ids_are_unique():
    line_count = sum(len(path.read_text("utf-8").splitlines()) for path in DATA_DIRECTORY.glob("*.txt"))
    assert len(TAXONOMY) == line_count >= 1500


def test_every_reference_is_a_type():
    for product_type in TAXONOMY.values():
        references = {product_type.parent, *product_type.accessory_of, *product_type.complements} - {None}
        assert references <= set(TAXONOMY), product_type.id
        assert product_type.names and product_type.listing_terms, product_type.id


def test_an_accessory_is_not_a_kind_of_its_product():
    for product_type in TAXONOMY.values():
        assert not any(TAXONOMY.is_kind_of(product_type.id, other) for other in product_type.accessory_of)


def test_lineage_arrays_agree_with_parents():
    for index, type_id in enumerate(TAXONOMY):
        lineage = [TAXONOMY.ids[each] for each in TAXONOMY.lineage_matrix[index] if each < len(TAXONOMY)]
        assert lineage == TAXONOMY.get_lineage(type_id)
        assert TAXONOMY[lineage[-1]].parent is None
        assert index in TAXONOMY.subtree_indices[TAXONOMY.index_by_id[lineage[-1]]]


def test_every_leaf_has_25_needs():
    needs = read_needs()
    assert set(needs) <= set(TAXONOMY)
    for type_id, subtree in zip(TAXONOMY, TAXONOMY.subtree_indices, strict=True):
        assert len(subtree) > 1 or len(set(needs[type_id])) >= 25, type_id


def test_held_out_needs_resolve_to_their_type():
    """Among 50 random types, chance is 0.02. docs/ranking.md has the measured figure."""
    model, needs = load_type_model(), read_needs()
    vectors = model.vectors[[TAXONOMY.index_by_id[type_id] for type_id in needs]]
    cosines = model.embeddings.encode_texts([each[HELD_OUT_NEED_POSITION] for each in needs.values()]) @ vectors.T
    ranks = (cosines > cosines.diagonal()[:, None]).sum(axis=1)
    assert ((1 - ranks / len(ranks)) ** 49).mean() > 0.48
