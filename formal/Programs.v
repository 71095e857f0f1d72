(* The programs of SPEC.md section 5.1, and Lemma 1, which compares them. *)
From mathcomp Require Import zify.
From Soscert Require Export Forms.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Programs.
Variables (R : rcfType) (A B C : finType).

(* A tensor is a matrix whose columns are pairs. *)
Definition tensor := A -> B * C -> R.
Definition tensor_of (K : finType) (weight : K -> R) (u : K -> A -> R) (v : K -> B -> R) (w : K -> C -> R) : tensor :=
  fun a p => \sum_k weight k * u k a * outer (v k) (w k) p.

(* The partial transpose. *)
Definition crossed (M : B * C -> B * C -> R) (p q : B * C) := M (p.1, q.2) (q.1, p.2).

(* Each of the three programs is a relation: [program X cost] says that [X] has a feasible solution of this cost. *)
Definition program := tensor -> R -> Prop.

(* [X] has cost [least]. Any tensor that agrees with it on [observed] costs at least that, and no more only if it is [X]. *)
Definition lower_bounds (P : program) (observed : pred (A * (B * C))) (X : tensor) (least : R) :=
  forall X' cost, P X' cost -> (forall a p, observed (a, p) -> X' a p = X a p) ->
    least <= cost /\ (cost <= least -> X' =2 X).
Definition only_optimum (P : program) observed X least := P X least /\ lower_bounds P observed X least.

(* The nuclear norm, with each weight taken into its vectors. *)
Definition nuclear : program := fun X cost =>
  exists (K : finType) (u : K -> A -> R) (v : K -> B -> R) (w : K -> C -> R),
    X =2 tensor_of (fun=> 1) u v w /\ cost = \sum_k norm (u k) * norm (v k) * norm (w k).

Definition degree4 : program := fun X cost =>
  exists Y : A + B * C -> A + B * C -> R,
    [/\ is_symmetric Y, forall x, 0 <= form Y x, forall a p, Y (inl a) (inr p) = X a p,
        forall p q, crossed (fun p q => Y (inr p) (inr q)) p q = Y (inr p) (inr q)
      & \sum_i Y i i = 2%:R * cost].

(* A monomial is a list of variables, and a pseudo-expectation is known by its values on monomials. *)
Definition monomial := seq (A + (B + C)).
Definition x_ a : A + (B + C) := inl a.
Definition y_ b : A + (B + C) := inr (inl b).
Definition z_ c : A + (B + C) := inr (inr c).
Record pseudo_expectation (E : monomial -> R) : Prop := {
  commutes : forall m m', perm_eq m m' -> E m = E m';
  total_mass : E [::] = 1;
  on_squares : forall (K : finType) (m : K -> monomial) f,
    (forall k, size (m k) <= 3)%N -> 0 <= form (fun k l => E (m k ++ m l)) f;
  on_sphere : forall m, (size m <= 4)%N -> \sum_b E [:: y_ b, y_ b & m] = E m }.
Definition degree6 : program := fun X cost =>
  exists E, [/\ pseudo_expectation E, forall a p, E [:: x_ a; y_ p.1; z_ p.2] = X a p
              & \sum_a E [:: x_ a; x_ a] + \sum_c E [:: z_ c; z_ c] = 2%:R * cost].

(* Lemma 1, first part. *)
Lemma degree6_degree4 X cost : degree6 X cost -> degree4 X cost.
Proof.
move=> [E [[commutes _ squares sphere] matches total]].
pose m (i : A + B * C) := match i with inl a => [:: x_ a] | inr p => [:: y_ p.1; z_ p.2] end.
exists (fun i j => E (m i ++ m j)); split=> //.
- by move=> i j; apply: commutes; rewrite perm_catC.
- by move=> f; apply: squares => -[].
- by move=> p q; apply/commutes/permP => P /=; lia.
rewrite -total big_sumType sum_pair exchange_big /=; congr (_ + _); apply: eq_bigr => c _.
by rewrite -sphere //; apply: eq_bigr => b _; apply/commutes/permP => P /=; lia.
Qed.

(* A distribution on points whose part y has length 1 is a pseudo-distribution. *)
Lemma distribution (K : finType) (chance : K -> R) (point : K -> A + (B + C) -> R) :
  (forall k, 0 <= chance k) -> \sum_k chance k = 1 -> (forall k, norm2 (point k \o y_) = 1) ->
  pseudo_expectation (fun m => \sum_k chance k * \prod_(i <- m) point k i).
Proof.
move=> positive total unit; split.
- by move=> m m' same; apply: eq_bigr => k _; rewrite (perm_big _ same).
- by under eq_bigr do rewrite big_nil mulr1.
- move=> L m f _; pose g k l := Num.sqrt (chance k) * \prod_(i <- m l) point k i.
  rewrite (@eq_form _ _ (fun l l' => \sum_k g k l * g k l')) ?form_gram ?norm2_ge0 // => l l'.
  by apply: eq_bigr => k _; rewrite big_cat mulrACA -expr2 sqr_sqrtr.
move=> m _; rewrite exchange_big; apply: eq_bigr => k _ /=.
by rewrite -[RHS]mul1r -[X in X * _](unit k) mulr_suml; apply: eq_bigr => b _; rewrite !big_cons /=; ring.
Qed.

Section Terms.
Variables (K : finType) (weight : K -> R) (u : K -> A -> R) (v : K -> B -> R) (w : K -> C -> R).
Hypotheses (positive : forall k, 0 <= weight k) (unit : forall k, [/\ norm2 (u k) = 1, norm2 (v k) = 1 & norm2 (w k) = 1]).

(* Lemma 1, second part. *)
Lemma terms_degree6 : 0 < \sum_k weight k -> degree6 (tensor_of weight u v w) (\sum_k weight k).
Proof.
set total := \sum_k _ => total0; have nonzero := lt0r_neq0 total0; pose s := Num.sqrt total.
have scaled k (a b : R) : weight k / total * (s * a * (s * b)) = weight k * (a * b).
  by rewrite [s * a * _]mulrACA -expr2 sqr_sqrtr ?ltW //; field.
pose point k i := match i with inl a => s * u k a | inr (inl b) => v k b | inr (inr c) => s * w k c end.
eexists; split.
- apply: (@distribution K (fun k => weight k / total) point) => [k | | k]; last by case: (unit k).
    by rewrite divr_ge0 // ltW.
  by rewrite -mulr_suml divff.
- move=> a p; apply: eq_bigr => k _; rewrite !big_cons big_nil /= mulr1 [v k _ * _]mulrCA scaled /outer; ring.
rewrite mulr_natl mulr2n; congr (_ + _); rewrite exchange_big; apply: eq_bigr => k _ /=;
  under eq_bigr do rewrite !big_cons big_nil mulr1 /= scaled; rewrite -mulr_sumr -/(norm2 _).
  by case: (unit k) => -> _ _; rewrite mulr1.
by case: (unit k) => _ _ ->; rewrite mulr1.
Qed.

Lemma terms_nuclear : nuclear (tensor_of weight u v w) (\sum_k weight k).
Proof.
exists K, (fun k a => weight k * u k a), v, w; split; first by move=> a p; apply: eq_bigr => k _; rewrite mul1r.
apply: eq_bigr => k _; rewrite /norm !dotE; case: (unit k) => -> -> ->.
by rewrite sqrtr1 !mulr1 -expr2 sqrtr_sqr ger0_norm.
Qed.
End Terms.

(* The norm of the degree-4 program is at most the nuclear norm. *)
Lemma nuclear_degree4 X cost : nuclear X cost -> degree4 X cost.
Proof.
move=> [K [u [v [w [matches ->]]]]]; pose q k := outer (v k) (w k).
have product k : norm (q k) = norm (v k) * norm (w k) by rewrite /norm dot_outer sqrtrM ?norm2_ge0.
pose s k := Num.sqrt (norm (q k) / norm (u k)).
have square k : s k ^+ 2 = norm (q k) / norm (u k) by rewrite sqr_sqrtr ?divr_ge0 ?norm_ge0.
pose f k i := match i with inl a => s k * u k a | inr p => (s k)^-1 * q k p end.
exists (fun i j => \sum_k f k i * f k j); split.
- by move=> i j; apply: eq_bigr => k _; rewrite mulrC.
- by move=> x; rewrite form_gram norm2_ge0.
- move=> a p; rewrite matches; apply: eq_bigr => k _ /=; rewrite -/(q k).
  have [|nonzero] := eqVneq (s k) 0; last by field.
  by move/eqP; rewrite -sqrf_eq0 square mulf_eq0 invr_eq0 => /orP[] /eqP/norm_vanishes ->; rewrite !(mulr0, mul0r).
- by move=> p p'; apply: eq_bigr => k _; rewrite /= /q /outer /=; ring.
rewrite exchange_big mulr_sumr; apply: eq_bigr => k _; rewrite big_sumType /= -!/(norm2 _) !dotE -mulrA -product.
rewrite !mulrA -invfM -!expr2 square -!sqr_norm.
have [-> | u0] := eqVneq (norm (u k)) 0; first by rewrite !(invr0, mulr0); ring.
have [-> | q0] := eqVneq (norm (q k)) 0; first by rewrite !(invr0, mul0r); ring.
by field; rewrite u0 q0.
Qed.
End Programs.
