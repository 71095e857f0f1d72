Require Import Reals List ZArith Bool Lra Lia.
Import ListNotations.
