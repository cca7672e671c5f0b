import csv
import io
import pickle
import struct
import zlib

import nibabel
import numpy as np
import png
import pytest
from click.testing import CliRunner
from PIL import Image
from sklearn.metrics import confusion_matrix

import hitmiss as hm
from hitmiss._cli import main

RNG = np.random.default_rng(0)
SHAPES = [(13, 11), (7, 19), (9, 9)]


def save(path, pixels, **how):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = png.Writer(pixels.shape[1], pixels.shape[0], **({"greyscale": True} | how))
    with open(path, "wb") as stream:
        writer.write(stream, pixels.reshape(len(pixels), -1).tolist())


def folders(root, values=(0, 1), write=save, suffix="png"):
    made = {}
    for side in ("truth", "pred"):
        (root / side).mkdir(exist_ok=True)
        made[side] = [RNG.choice(values, shape) for shape in SHAPES]
        for at, pixels in enumerate(made[side]):
            write(root / side / f"{at}.{suffix}", pixels)
    return made["truth"], made["pred"]


def read(root, **options):
    return hm.ConfusionMatrix.from_files(root / "pred", true_file=root / "truth", **options)


def flat(masks):
    return np.concatenate([mask.ravel() for mask in masks])


def dice(truth, pred):
    return 2 * (truth * pred > 0).sum() / ((truth > 0).sum() + (pred > 0).sum())


def assert_counts(cm, truth, pred):
    assert np.array_equal(np.asarray(cm), confusion_matrix(flat(truth), flat(pred)))


KINDS = [
    *(("grey", bits) for bits in (1, 2, 4, 8, 16)),
    *(("palette", bits) for bits in (1, 2, 4, 8)),
    *((kind, bits) for kind in ("grey alpha", "rgb", "rgb alpha") for bits in (8, 16)),
]


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize(("kind", "bits"), KINDS)
def test_every_kind_of_png_gives_its_values(tmp_path, kind, bits, interlace):
    top = 2**bits - 1
    how = {"bitdepth": bits, "interlace": interlace, "greyscale": "grey" in kind}
    if kind == "palette":
        how["palette"] = [(255 - i, i, 7) for i in range(top + 1)]

    def write(path, pixels):
        planes = [pixels] * (3 if "rgb" in kind else 1) + [pixels * 0 + top] * ("alpha" in kind)
        save(path, np.stack(planes, -1), alpha="alpha" in kind, **how)

    values = sorted({0, top // 2, top})
    truth, pred = folders(tmp_path, values, write)
    assert list(read(tmp_path).labels) == values
    assert_counts(read(tmp_path), truth, pred)


def picture(path, pixels):
    Image.fromarray(pixels.astype(np.uint8)).save(path)


def volume(path, pixels, signs=(1, 1, 1, 1)):
    nibabel.save(nibabel.Nifti1Image(pixels[..., None].astype(np.float32), np.diag(signs)), path)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("tif", picture),
        ("bmp", picture),
        ("gif", picture),
        ("npy", np.save),
        ("nii", volume),
        ("nii.gz", volume),
    ],
)
def test_other_formats(tmp_path, suffix, write):
    truth, pred = folders(tmp_path, (0, 1, 2), write, suffix)
    assert_counts(read(tmp_path), truth, pred)


def test_colours_are_labels_even_in_a_black_image(tmp_path):
    def write(path, pixels):
        pixels *= path.stem != "0"
        save(path, np.stack([pixels * 0, pixels * 255, pixels * 255], -1), greyscale=False)

    truth, pred = folders(tmp_path, write=write)
    assert list(read(tmp_path).labels) == ["#000000", "#00ffff"]
    assert_counts(read(tmp_path, label_map={"#000000": 0, "#00ffff": 1}), truth, pred)


def test_255_is_positive_and_each_file_is_a_group(tmp_path):
    truth, pred = folders(tmp_path, (0, 255))
    cm, each = read(tmp_path), list(map(dice, truth, pred))
    assert cm.score("dice") == pytest.approx(dice(flat(truth), flat(pred)))
    assert cm.score("dice", mean_over="groups") == pytest.approx(np.mean(each))
    report = cm.report().to_dict()
    assert report["group_means"]["dice"]["estimate"] == pytest.approx(np.mean(each))
    assert [own["group"] for own in report["groups"]] == list(np.argsort(each))


def test_patterns_pair_by_their_last_star_and_partitions_are_slices(tmp_path):
    truth, pred = RNG.integers(0, 2, (2, 3, 5, 6))
    for name, site, own, other in zip(["1", "01", "001"], "aab", truth, pred, strict=True):
        save(tmp_path / f"gt/city{site}/{name}_ids.png", own)
        save(tmp_path / f"out/site={site}/{name}_pred.png", other)
    files = {"paths": tmp_path / "out/*/*_pred.png", "true_file": tmp_path / "gt/*/*_ids.png"}
    cm = hm.ConfusionMatrix.from_files(**files, slices="site")
    assert_counts(cm.by_slice()["a"], truth[:2], pred[:2])
    assert cm.report().to_dict()["n_groups"] == 3
    assert_counts(hm.ConfusionMatrix.from_files(**files, where={"site": "b"}), truth[2:], pred[2:])


def test_missing_settles_an_unpaired_file(tmp_path):
    truth, pred = folders(tmp_path)
    (tmp_path / "pred/2.png").unlink()
    with pytest.raises(hm.InputError, match=r"2\.png has no prediction"):
        read(tmp_path)
    assert_counts(read(tmp_path, missing="drop"), truth[:2], pred[:2])
    right = (flat(truth[:2]) == flat(pred[:2])).sum() / flat(truth).size
    assert read(tmp_path, missing="wrong").score("accuracy") == pytest.approx(right)


def claiming_too_much(path):
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", 10**5, 10**5)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "cut off"),
        (lambda path: path.write_bytes(b"label,pred"), "no PNG"),
        (lambda path: save(path, np.zeros((3, 3), int)), "shape"),
        (lambda path: save(path, np.zeros((7, 19, 2), int), alpha=True), "transparent"),
        (lambda path: Image.new("L", (19, 7)).save(path, "JPEG"), "JPEG"),
        (claiming_too_much, "limit"),
    ],
)
def test_a_bad_file_is_named(tmp_path, spoil, said):
    folders(tmp_path)
    spoil(tmp_path / "pred/1.png")
    with pytest.raises(hm.InputError, match=rf"pred.1\.png.*{said}"):
        read(tmp_path)


def test_volumes_must_be_oriented_alike(tmp_path):
    pred = folders(tmp_path, write=volume, suffix="nii")[1]
    volume(tmp_path / "pred/0.nii", pred[0], (-1, 1, 1, 1))
    with pytest.raises(hm.InputError, match="oriented LAS"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("values", "remedy", "cut"),
    [((0, 1), {"label_map": {255: 1}}, 1), (range(256), {"threshold": 128}, 128)],
)
def test_sides_saved_differently_are_refused_with_a_remedy(tmp_path, values, remedy, cut):
    truth, _ = folders(tmp_path, (0, 255))
    pred = [RNG.choice(values, shape) for shape in SHAPES]
    for at, pixels in enumerate(pred):
        save(tmp_path / f"pred/{at}.png", pixels)
    with pytest.raises(hm.InputError, match=next(iter(remedy))):
        read(tmp_path)
    assert_counts(read(tmp_path, **remedy), [t > 0 for t in truth], [p >= cut for p in pred])
    with pytest.raises(hm.InputError, match="ignore_true"):
        read(tmp_path, ignore_true=255)


def test_commands_list_and_draw_images(tmp_path):
    truth, pred = folders(tmp_path, (0, 255))
    files = [str(tmp_path / "pred"), "--true-file", str(tmp_path / "truth")]
    rows = csv.DictReader(io.StringIO(CliRunner().invoke(main, ["errors", *files]).stdout))
    wrong = {str(at): (truth[at] != pred[at]).sum() for at in range(3)}
    assert {row["image"]: int(row["n_wrong"]) for row in rows} == wrong
    page = CliRunner().invoke(main, ["report", *files, "--examples", "2", "--format", "html"])
    assert page.stdout.count('fill="#d55e00" d="M') == 2
    both = ["compare", f"same={tmp_path / 'truth'}", *files, "--examples", "2", "--format", "html"]
    assert CliRunner().invoke(main, both).stdout.count('fill="#d55e00" d="') == 4


def test_a_pickled_report_keeps_its_groups():
    report = hm.ConfusionMatrix([0, 1, 1, 0], [0, 1, 0, 0], groups=list("aabb")).report()
    assert pickle.loads(pickle.dumps(report)).to_pandas("groups").equals(report.to_pandas("groups"))


def test_dask_counts_the_same(tmp_path):
    from hitmiss.dask import count_files

    truth, pred = folders(tmp_path)
    assert_counts(count_files(tmp_path / "pred", true_file=tmp_path / "truth"), truth, pred)


def test_masks_in_memory_may_differ_in_size_or_share_a_group():
    truth, pred = ([RNG.integers(0, 2, shape) for shape in SHAPES] for _ in range(2))
    listed, updated = hm.ConfusionMatrix(truth, pred, groups=list("abc")), hm.ConfusionMatrix()
    for name, own, other in zip("abc", truth, pred, strict=True):
        updated.update(own, other, groups=name)
    for cm in (listed, updated):
        expected = np.mean(list(map(dice, truth, pred)))
        assert cm.score("dice", mean_over="groups") == pytest.approx(expected)


def test_the_command_refuses_to_ignore_the_object(tmp_path):
    folders(tmp_path, (0, 255))
    flags = [str(tmp_path / "pred"), "--true-file", str(tmp_path / "truth"), "--ignore-true", "255"]
    assert "it is the object" in CliRunner().invoke(main, ["report", *flags]).stderr


def test_a_bmp_with_a_palette_of_black_and_white_is_never_misread(tmp_path):
    def write(path, pixels):
        image = Image.fromarray(pixels.astype(np.uint8))
        image.putpalette([0, 0, 0, 255, 255, 255])
        image.save(path)

    truth, pred = folders(tmp_path, write=write, suffix="bmp")
    if tuple(map(int, Image.__version__.split(".")[:2])) >= (13, 1):
        assert_counts(read(tmp_path), truth, pred)
    else:
        with pytest.raises(hm.InputError, match="pillow>="):
            read(tmp_path)


def test_arrays_of_0_and_255_get_the_doubts_of_files():
    classes = np.random.default_rng(1).integers(3, size=(2, 8, 8))
    one_hot, mask = (np.eye(3)[classes] * 255).astype(np.uint8), np.sign(classes)
    with pytest.raises(hm.InputError, match="class_axis=-1 and y_true > 0"):
        hm.ConfusionMatrix(one_hot, one_hot)
    assert hm.ConfusionMatrix(one_hot > 0, one_hot, class_axis=-1).n_rows == classes.size
    with pytest.raises(hm.InputError, match="label_map"):
        hm.ConfusionMatrix(mask * 255, mask)
    assert hm.ConfusionMatrix(mask * 255, mask, label_map={255: 1}).score("accuracy") == 1


@pytest.mark.parametrize("suffix", ["bmp", "tif"])
def test_colours_are_read_alike_from_any_format(tmp_path, suffix):
    colours = np.array([[0, 0, 0], [255, 0, 0], [0, 128, 7]], np.uint8)

    def write(path, pixels):
        Image.fromarray(colours[pixels]).save(path)

    truth, pred = folders(tmp_path, (0, 1, 2), write, suffix)
    names = ["#000000", "#ff0000", "#008007"]
    assert_counts(read(tmp_path, labels=names), truth, pred)


@pytest.mark.parametrize("coloured", ["truth", "pred"])
def test_colours_beside_numbers_are_refused_until_they_are_mapped(tmp_path, coloured):
    def write(path, pixels):
        values = [[0, 0, 0], [128, 0, 0]] if path.parent.name == coloured else [0, 255]
        Image.fromarray(np.array(values, np.uint8)[pixels]).save(path)

    truth, pred = folders(tmp_path, write=write)
    for mapped in (None, {"#800000": 255}):
        with pytest.raises(hm.InputError, match="colours.*'#000000'.*label_map"):
            read(tmp_path, label_map=mapped)
    assert_counts(read(tmp_path, label_map={"#000000": 0, "#800000": 255}), truth, pred)
