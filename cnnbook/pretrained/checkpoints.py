"""The table of backbones. One row says all that the package knows of a pretrained network."""

from typing import NamedTuple


class Checkpoint(NamedTuple):
    """Where a network's PyTorch weights are published, and how they map onto our builder's layers.

    Attributes
    ----------
    architecture
        The name that the builder gives its model.
    repository, revision, licence, file
        On Hugging Face. The revision is a commit, so the weights can never change.
    names
        Maps a regular expression for a layer's whole name to its PyTorch module's name, which may
        use the expression's groups. The first match counts. For a layer with one weight, such as
        a layer scale, it may give the name of the array itself.
    classifier, classes
        The PyTorch module that gives the logits, and how many it gives.
    mean, deviation
        Of each colour channel, for pixels from 0 to 1. The network expects them standardised.
    megabytes
        The size of the file, which is announced before it is downloaded.
    title, side
        The network's name in prose, and the size of picture that ``cnnbook train`` gives it.
    features
        The function that applies the network without its classifier, as ``"module:function"``.
        It is named and not imported, so that this table needs no TensorFlow.
    pyramid
        The last layer at each of the strides 4, 8, 16 and 32.
    last_frozen
        Fine-tuning trains the layers after this one.
    """

    architecture: str
    repository: str
    revision: str
    licence: str
    names: dict[str, str]
    classifier: str
    classes: int = 1000
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    deviation: tuple[float, ...] = (0.229, 0.224, 0.225)
    file: str = "model.safetensors"
    megabytes: int | None = None
    title: str = ""
    side: int = 224
    features: str = ""
    pyramid: tuple[str, ...] = ()
    last_frozen: str = ""


# An architecture's first row is the one that weights="imagenet" means.
CHECKPOINTS = [
    Checkpoint(
        architecture="mobilenet_v2",
        repository="timm/mobilenetv2_100.ra_in1k",
        revision="5afa12513b048c79b9147a5d210e9bdc50035481",
        licence="Apache-2.0",
        names={
            "stem": "conv_stem",
            "stem_norm": "bn1",
            # The first block does not expand, so its parts are numbered differently.
            "block_0_0_depthwise_norm": "blocks.0.0.bn1",
            "block_0_0_project": "blocks.0.0.conv_pw",
            "block_0_0_project_norm": "blocks.0.0.bn2",
            r"block_(\d)_(\d)_expand": r"blocks.\1.\2.conv_pw",
            r"block_(\d)_(\d)_expand_norm": r"blocks.\1.\2.bn1",
            r"block_(\d)_(\d)_depthwise": r"blocks.\1.\2.conv_dw",
            r"block_(\d)_(\d)_depthwise_norm": r"blocks.\1.\2.bn2",
            r"block_(\d)_(\d)_project": r"blocks.\1.\2.conv_pwl",
            r"block_(\d)_(\d)_project_norm": r"blocks.\1.\2.bn3",
            "top": "conv_head",
            "top_norm": "bn2",
            "logits": "classifier",
        },
        classifier="classifier",
        megabytes=14,
        title="MobileNetV2",
        features="cnnbook.models.mobilenet:mobilenet_v2_features",
        pyramid=("block_1_1_add", "block_2_2_add", "block_4_2_add", "block_6_0_project_norm"),
        last_frozen="block_4_2_add",
    ),
    Checkpoint(
        architecture="resnet18",
        repository="timm/resnet18.a1_in1k",
        revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
        licence="Apache-2.0",
        names={
            "stem": "conv1",
            "stem_norm": "bn1",
            r"block_(\d)_(\d)_conv(\d)": r"layer\1.\2.conv\3",
            r"block_(\d)_(\d)_conv(\d)_norm": r"layer\1.\2.bn\3",
            r"block_(\d)_0_skip": r"layer\1.0.downsample.0",
            r"block_(\d)_0_skip_norm": r"layer\1.0.downsample.1",
            "logits": "fc",
        },
        classifier="fc",
        megabytes=47,
        title="ResNet-18",
        features="cnnbook.models.resnet:resnet18_features",
        pyramid=("block_1_1_relu", "block_2_1_relu", "block_3_1_relu", "block_4_1_relu"),
        last_frozen="block_3_1_relu",
    ),
    Checkpoint(
        architecture="convnext_tiny",
        repository="timm/convnext_tiny.fb_in22k_ft_in1k",
        revision="bc48a87f119bae1b06418f5340bfa97ef75d4609",
        licence="Apache-2.0",
        names={
            "stem": "stem.0",
            "stem_norm": "stem.1",
            r"down_(\d)_norm": r"stages.\1.downsample.0",
            r"down_(\d)": r"stages.\1.downsample.1",
            r"block_(\d)_(\d)_depthwise": r"stages.\1.blocks.\2.conv_dw",
            r"block_(\d)_(\d)_norm": r"stages.\1.blocks.\2.norm",
            r"block_(\d)_(\d)_expand": r"stages.\1.blocks.\2.mlp.fc1",
            r"block_(\d)_(\d)_project": r"stages.\1.blocks.\2.mlp.fc2",
            r"block_(\d)_(\d)_scale": r"stages.\1.blocks.\2.gamma",
            "features": "head.norm",
            "logits": "head.fc",
        },
        classifier="head.fc",
        megabytes=114,
        title="ConvNeXt-Tiny",
        side=160,  # half the time of 224
        features="cnnbook.models.convnext:convnext_tiny_features",
        pyramid=("block_0_2_add", "block_1_2_add", "block_2_8_add", "block_3_2_add"),
        last_frozen="block_2_5_add",
    ),
]
