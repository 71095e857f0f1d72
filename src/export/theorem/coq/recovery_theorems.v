
(* The recovered tensor is a completion of total weight [least]. *)
Theorem least_is_attained : forall R : rcfType, exists k weight u v w,
  [/\ completion R k weight u v w, \sum_(t < k) weight t = least R
    & forall a b c, \sum_(t < k) weight t * u t a * v t b * w t c = recovered R a b c].
Proof. exact (fun R => Checker.check_attained R checked). Qed.

(* Every completion has at least that total weight, and one that has no more is the recovered tensor. *)
Theorem exact_recovery : forall (R : rcfType) k weight u v w, completion R k weight u v w ->
  least R <= \sum_(t < k) weight t /\
  (\sum_(t < k) weight t <= least R -> forall a b c, (a < n1)%nat -> (b < n2)%nat -> (c < n3)%nat ->
    \sum_(t < k) weight t * u t a * v t b * w t c = recovered R a b c).
Proof. exact (fun R => @Checker.check_sound n1 n2 n3 entries factors R certificate checked). Qed.
