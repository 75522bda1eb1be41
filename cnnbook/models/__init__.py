"""Builders of uncompiled Keras models. Their defaults give the recipe's or the paper's network."""

from cnnbook.models.alexnet import alexnet
from cnnbook.models.backbones import BACKBONES, backbone, feature_pyramid
from cnnbook.models.basic import basic_cnn
from cnnbook.models.blend import tfidf_blend
from cnnbook.models.convnext import convnext_block, convnext_tiny
from cnnbook.models.detector import detection_head
from cnnbook.models.fast_fashion import accurate_fashion_cnn, fast_fashion_cnn
from cnnbook.models.fast_mnist import accurate_cnn, fast_cnn
from cnnbook.models.imagenet import imagenet_scaling
from cnnbook.models.inception import (
    GOOGLENET_MODULES,
    Widths,
    googlenet,
    inception_module,
    naive_inception_module,
    tutorial_inception,
)
from cnnbook.models.inception_small import small_inception, small_plain
from cnnbook.models.lenet5 import C3_TABLE, digit_bitmaps, lenet5_1998, lenet5_inputs, lenet5_loss
from cnnbook.models.lenet_keras import keras_lenet
from cnnbook.models.lenet_wide import tutorial_lenet, two_block_cnn
from cnnbook.models.mobilenet import (
    MOBILENET_STAGES,
    conv_norm,
    inverted_residual,
    mobilenet_v2,
)
from cnnbook.models.naive_bayes import evidence_cnn
from cnnbook.models.playground import playground_cnn
from cnnbook.models.resnet import resnet18
from cnnbook.models.small_networks import (
    small_convnext,
    small_googlenet,
    small_lenet,
    small_resnet,
    small_vgg,
    small_vit,
)
from cnnbook.models.small_picture import small_picture_cnn
from cnnbook.models.text import WordVectors, document_cnn, document_cnn_3d, sentence_cnn
from cnnbook.models.unet import unet, unet_decoder
from cnnbook.models.vgg import vgg16

__all__ = [
    "BACKBONES",
    "C3_TABLE",
    "GOOGLENET_MODULES",
    "MOBILENET_STAGES",
    "Widths",
    "WordVectors",
    "accurate_cnn",
    "accurate_fashion_cnn",
    "alexnet",
    "backbone",
    "basic_cnn",
    "conv_norm",
    "convnext_block",
    "convnext_tiny",
    "detection_head",
    "digit_bitmaps",
    "document_cnn",
    "document_cnn_3d",
    "evidence_cnn",
    "fast_cnn",
    "fast_fashion_cnn",
    "feature_pyramid",
    "googlenet",
    "imagenet_scaling",
    "inception_module",
    "inverted_residual",
    "keras_lenet",
    "lenet5_1998",
    "lenet5_inputs",
    "lenet5_loss",
    "mobilenet_v2",
    "naive_inception_module",
    "playground_cnn",
    "resnet18",
    "sentence_cnn",
    "small_convnext",
    "small_googlenet",
    "small_inception",
    "small_lenet",
    "small_picture_cnn",
    "small_plain",
    "small_resnet",
    "small_vgg",
    "small_vit",
    "tfidf_blend",
    "tutorial_inception",
    "tutorial_lenet",
    "two_block_cnn",
    "unet",
    "unet_decoder",
    "vgg16",
]
