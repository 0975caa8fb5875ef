"""From a model definition to a published version and its selection lists."""
