(* Lemmas 2 and 3 of SPEC.md: a dual solution bounds the degree-4 program, and one with the right kernel leaves a single
   optimum. *)
From Soscert Require Export Programs.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Duality.
Variables (R : rcfType) (A B C : finType).
Implicit Types (T X : tensor R A B C) (Z : B * C -> B * C -> R).

(* A symmetric matrix of the zero polynomial in y (x) z. *)
Definition null Z := is_symmetric Z /\ forall p q, crossed Z p q = - Z p q.
(* The matrix S = I + Z - T'T. *)
Definition slack T Z (p q : B * C) := (p == q)%:R + Z p q - \sum_a T a p * T a q.
Definition pairing T X := \sum_a dot (T a) (X a).

Lemma slack_symmetric T Z : null Z -> is_symmetric (slack T Z).
Proof. by move=> [S _] p q; rewrite /slack eq_sym S; under eq_bigr do rewrite mulrC. Qed.

Lemma slack_times T Z y p : dot (slack T Z p) y = y p + dot (Z p) y - combine (fun a => dot (T a) y) T p.
Proof.
rewrite !dotDl dotNl /(dot _ y) sum_delta -!/(dot _ y) (dot_combinel (T^~ p)); congr (_ - _).
by apply: eq_bigr => a _; rewrite mulrC.
Qed.

Lemma slack_form T Z y : form (slack T Z) y = norm2 y + form Z y - norm2 (fun a => dot (T a) y).
Proof. by rewrite /form (eq_dotr _ (slack_times T Z y)) !dotDr dotNr [in RHS](dot_adjoint T) (dotC (combine _ _)). Qed.

Lemma null_vanishes Z Y : null Z -> crossed Y =2 Y -> \sum_p \sum_q Z p q * Y p q = 0.
Proof.
move=> [_ opposite] same; rewrite pair_bigA; apply/eqP; rewrite -eqNr -sumrN; apply/eqP.
have twice : involutive (fun e : B * C * (B * C) => (e.1.1, e.2.2, (e.2.1, e.1.2))) by move=> [[? ?] [? ?]].
by rewrite [RHS](reindex_inj (inv_inj twice)); apply: eq_bigr => -[p q] _; rewrite -mulNr -opposite -same.
Qed.

Lemma pairing_products T X (K : finType) (x : K -> A -> R) (y : K -> B * C -> R) :
  (forall a p, X a p = \sum_k x k a * y k p) -> pairing T X = \sum_k dot (x k) (fun a => dot (T a) (y k)).
Proof. by move=> E; rewrite exchange_big; apply: eq_bigr => a _; rewrite (eq_dotr _ (E a)) (dot_combiner (x^~ a)). Qed.

(* A feasible matrix is a sum of squares of vectors (x, y), and each of those pays its share of the duality gap. *)
Lemma gap T Z X cost : null Z -> degree4 X cost ->
  exists n (x : 'I_n -> A -> R) (y : 'I_n -> B * C -> R),
    [/\ forall a p, X a p = \sum_k x k a * y k p, crossed (fun p q => \sum_k y k p * y k q) =2 fun p q => \sum_k y k p * y k q
      & 2%:R * (cost - pairing T X) = \sum_k (norm2 (fun a => x k a - dot (T a) (y k)) + form (slack T Z) (y k))].
Proof.
move=> nullZ [Y [S positive matches cross trace]]; have [n [f F]] := gram_vectors S positive.
pose x k a := f k (inl a); pose y k p := f k (inr p); exists n, x, y.
have products a p : X a p = \sum_k x k a * y k p by rewrite -matches F.
have same : crossed (fun p q => \sum_k y k p * y k q) =2 fun p q => \sum_k y k p * y k q.
  by move=> p q; rewrite /crossed -!F; apply: cross.
split=> //; have zero : \sum_k form Z (y k) = 0.
  rewrite -[RHS](null_vanishes nullZ same); under eq_bigr do rewrite formE.
  by rewrite exchange_big; apply: eq_bigr => p _; rewrite exchange_big; apply: eq_bigr => q _; rewrite mulr_sumr.
apply: (addIr (- \sum_k form Z (y k))); rewrite {1}zero subr0 mulrBr -trace (pairing_products T products).
rewrite (eq_bigr _ (fun i _ => F i i)) exchange_big mulr_sumr -!sumrB; apply: eq_bigr => k _.
rewrite big_sumType -/(norm2 (x k)) -/(norm2 (y k)) slack_form; set t := fun a => dot (T a) _.
by rewrite -[fun a => x k a - _]/(fun a => x k a - t a) !dotE (dotC t (x k)) /=; ring.
Qed.

Lemma lemma2 T Z X cost : null Z -> (forall y, 0 <= form (slack T Z) y) -> degree4 X cost -> pairing T X <= cost.
Proof.
move=> nullZ positive /(gap T nullZ) [n [x [y [_ _ E]]]]; rewrite -subr_ge0 -(pmulr_rge0 _ (ltr0Sn _ 1)) E.
by apply: sumr_ge0 => k _; rewrite addr_ge0 ?norm2_ge0.
Qed.

Section Uniqueness.
Variables (I : finType) (weight : I -> R) (u : I -> A -> R) (v : I -> B -> R) (w : I -> C -> R).
Variables (observed : pred (A * (B * C))) (T : tensor R A B C) (Z : B * C -> B * C -> R).
Let q i := outer (v i) (w i).

Hypothesis unit_u : forall i, norm2 (u i) = 1.
Hypothesis v_independent : independent v.
Hypothesis w_apart : forall i j, i != j -> dot (w i) (w j) ^+ 2 < norm2 (w i) * norm2 (w j).
Hypothesis terms_independent :
  forall g, (forall a p, observed (a, p) -> tensor_of g u v w a p = 0) -> forall i, g i = 0.
Hypothesis support : forall a p, ~~ observed (a, p) -> T a p = 0.
Hypothesis nullZ : null Z.
(* These three say that [I, -T; -T', I + Z] is positive semidefinite, and that its kernel is spanned by the (u, q). *)
Hypothesis positive : forall y, 0 <= form (slack T Z) y.
Hypothesis kernel : forall y, form (slack T Z) y <= 0 -> exists g, y =1 combine g q.
Hypothesis tangent : forall i a, dot (T a) (q i) = u i a.

(* A matrix on the span of the q that equals its partial transpose is diagonal. *)
Lemma diagonal (G : I -> I -> R) (Y := fun p p' => \sum_i \sum_j G i j * (q i p * q j p')) :
  crossed Y =2 Y -> forall i j, i != j -> G i j = 0.
Proof.
move=> same i j /w_apart; rewrite -subr_gt0 => /lt0r_neq0 /mulIf; apply; rewrite mul0r.
have wedge c c' : G i j * (w i c * w j c' - w i c' * w j c) = 0.
  move: j; apply: v_independent => b'; move: i; apply: v_independent => b.
  rewrite -[RHS](subrr (Y (b, c) (b', c'))) -{2}same /crossed -sumrB; apply: eq_bigr => i _.
  by rewrite -sumrB mulr_suml; apply: eq_bigr => j _; rewrite /q /outer /=; ring.
rewrite -[RHS](@dot0l _ _ (fun e => G i j * (outer (w i) (w j) e - outer (w j) (w i) e)) (outer (w i) (w j))).
  by rewrite !dotE !dot_outer (dotC (w j) (w i)).
by move=> [c c']; rewrite /outer /= [w j c * _]mulrC.
Qed.

Lemma lemma3 : lower_bounds (@degree4 R A B C) observed (tensor_of weight u v w) (\sum_i weight i).
Proof.
move=> X cost feasible matches; have value : pairing T X = \sum_i weight i.
  transitivity (pairing T (tensor_of weight u v w)).
    apply: eq_bigr => a _; apply: eq_bigr => p _.
    by have [/matches -> | /support ->] := boolP (observed (a, p)); rewrite ?mul0r.
  rewrite (@pairing_products T _ I (fun i a => weight i * u i a) q) //; apply: eq_bigr => i _.
  by rewrite (eq_dotr _ (tangent i)) dotZl unit_u mulr1.
rewrite -value; split=> [|optimal]; first exact: lemma2 nullZ positive feasible.
have [n [x [y [products cross total]]]] := gap T nullZ feasible.
have tight k : norm2 (fun a => x k a - dot (T a) (y k)) = 0 /\ form (slack T Z) (y k) = 0.
  suff /eqP : norm2 (fun a => x k a - dot (T a) (y k)) + form (slack T Z) (y k) = 0.
    by rewrite paddr_eq0 ?norm2_ge0 // => /andP[/eqP -> /eqP].
  move: k; apply: sum_vanishes => [k|]; first by rewrite addr_ge0 ?norm2_ge0.
  by rewrite -total pmulr_rle0 ?ltr0Sn // subr_le0.
have /fin_all_exists [g in_span] k : exists g, y k =1 combine g q by apply: kernel; case: (tight k) => _ ->.
have follows k a : x k a = combine (g k) u a.
  have /norm2_vanishes /(_ a) /subr0_eq -> : norm2 (fun a => x k a - dot (T a) (y k)) <= 0 by case: (tight k) => ->.
  by rewrite (eq_dotr _ (in_span k)) dot_combiner; apply: eq_bigr => i _; rewrite tangent.
pose G i j := \sum_k g k i * g k j.
have expand (f f' : I -> R) :
    \sum_k (\sum_i g k i * f i) * (\sum_j g k j * f' j) = \sum_i \sum_j G i j * (f i * f' j).
  under eq_bigr do rewrite sum_product; rewrite exchange_big; apply: eq_bigr => i _.
  by rewrite exchange_big; apply: eq_bigr => j _; rewrite mulr_suml; apply: eq_bigr => k _; ring.
have off : forall i j, i != j -> G i j = 0.
  apply: diagonal => p p'; rewrite /crossed -!expand; have := cross p p'; rewrite /crossed.
  by congr (_ = _); apply: eq_bigr => k _; rewrite !in_span.
have terms a p : X a p = tensor_of (fun i => G i i) u v w a p.
  rewrite products; under eq_bigr do rewrite follows in_span; rewrite expand; apply: eq_bigr => i _.
  by rewrite (bigD1 i) //= big1 ?addr0 ?mulrA // => j ne; rewrite off 1?eq_sym ?mul0r.
move=> a p; rewrite terms; apply: eq_bigr => i _; congr (_ * _ * _); apply: subr0_eq; move: i {a p}.
apply: terms_independent => a p /matches; rewrite terms => /eqP; rewrite -subr_eq0 -sumrB => /eqP E.
by rewrite -[RHS]E; apply: eq_bigr => i _; ring.
Qed.
End Uniqueness.
End Duality.
