"""The pretrained networks by name, ready for raw pixels and without their classifiers."""

import pkgutil
from pathlib import Path

import keras

from cnnbook import pretrained
from cnnbook.errors import InputError
from cnnbook.models.imagenet import imagenet_model, imagenet_scaling

BACKBONES = tuple(dict.fromkeys(row.architecture for row in pretrained.CHECKPOINTS))


def backbone(
    name: str, *, side: int | None = None, weights: Path | str | None = "imagenet"
) -> keras.Model:
    """Build a pretrained network from RGB pixels, 0 to 255, to one vector of features per picture.

    Parameters
    ----------
    name
        ``"mobilenet_v2"`` (1,280 features), ``"resnet18"`` (512) or ``"convnext_tiny"`` (768).
    side
        The input is shaped (side, side, 3). With None it can have any size from 32×32.
    weights
        As for :func:`mobilenet_v2`, but the published weights are the default.
    """
    if name not in BACKBONES:
        raise InputError(f"There is no backbone {name!r}. Choose from: {', '.join(BACKBONES)}")
    scaling = imagenet_scaling(name)
    features = pkgutil.resolve_name(pretrained.checkpoint(name).features)
    return imagenet_model(name, lambda x: features(scaling(x)), side, None, weights)


def feature_pyramid(name: str, *, weights: Path | str | None = "imagenet") -> keras.Model:
    """Build a :func:`backbone` that gives its feature maps at strides 4, 8, 16 and 32, as a list.

    The maps are exactly that many times smaller than the picture if its sides are multiples of 32.
    Otherwise ConvNeXt rounds their sizes down, and the others round them up.
    """
    network = backbone(name, weights=weights)
    maps = [network.get_layer(layer).output for layer in pretrained.checkpoint(name).pyramid]
    return keras.Model(network.input, maps, name=f"{name}_pyramid")
