format: jb-book
root: book/intro
parts:
  - caption: The classics
    numbered: 1
    chapters:
      - file: book/classics/first_cnn
      - file: book/classics/keras_apis
      - file: book/classics/training_loop
      - file: book/classics/lenet_1998
      - file: book/classics/lenet_low_level
      - file: book/classics/text_cnn
      - file: book/classics/document_cnn
  - caption: Inside a network
    numbered: 1
    chapters:
      - file: book/inside/convolution_from_scratch
      - file: book/inside/when_training_fails
      - file: book/inside/playground
  - caption: Going deeper
    numbered: 1
    chapters:
      - file: book/modern/vgg
      - file: book/modern/batch_norm
      - file: book/classics/inception
      - file: book/modern/resnet
      - file: book/modern/convnext_and_vit
      - file: book/modern/vision_transformers
      - file: book/inside/fast_training
  - caption: In practice
    numbered: 1
    chapters:
      - file: book/practice/keras_workflow
      - file: book/practice/transfer_learning
      - file: book/inside/looking_inside
      - file: book/inside/shortcuts
      - file: book/practice/segmentation
      - file: book/practice/detection
      - file: book/practice/your_own_data
      - file: book/practice/scaling_out
  - caption: Reference
    chapters:
      - file: book/reference/porting
      - file: book/reference/results
      - file: book/reference/races
      - file: book/reference/command_line
      - file: book/reference/data_formats
      - file: book/reference/model_file
      - file: book/reference/api
      - file: book/reference/glossary
      - file: book/reference/bibliography
