(* The repair of SPEC.md's Theorem 1: a null matrix that sends each q to a prescribed vector D, and is not much larger
   than those. *)
From Soscert Require Export Optimality.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Antisymmetric.
Variables (R : rcfType) (C : finType).
Implicit Types (x y w g : C -> R) (M : C * C -> R).

Definition wedge x y (e : C * C) := outer x y e - outer y x e.
Definition times M w c := dot (fun c' => M (c, c')) w.

Lemma wedge_times x y w c : times (wedge x y) w c = x c * dot y w - y c * dot x w.
Proof. by rewrite /times /wedge /outer /= !dotE. Qed.
Lemma dot_wedge x y x' y' : dot (wedge x y) (wedge x' y') = 2%:R * (dot x x' * dot y y' - dot x y' * dot y x').
Proof. by rewrite !dotE !dot_outer; ring. Qed.

(* The antisymmetric [M] sends [w] to [g] and [w'] to [-g'], and is small. *)
Definition sends (nu : R) M w g w' g' :=
  [/\ forall c c', M (c', c) = - M (c, c'), times M w =1 g, forall c, times M w' c = - g' c
    & (1 - nu) * norm2 M <= 2%:R * (norm2 g + norm2 g')].

Lemma sends_swapped nu M w g w' g' : sends nu M w g w' g' -> sends nu (fun e => - M e) w' g' w g.
Proof.
move=> [anti first second small]; split=> [c c' | c | c |]; first by rewrite anti.
- by rewrite /times dotNl [dot _ _]second opprK.
- by rewrite /times dotNl [dot _ _]first.
by rewrite !dotE opprK [norm2 g' + _]addrC.
Qed.

Lemma sends_nothing nu w g w' g' : (forall c, g c = 0) -> (forall c, g' c = 0) -> sends nu (fun=> 0) w g w' g'.
Proof.
move=> g0 g'0; split=> [c c' | c | c |]; rewrite ?oppr0 // /times dot0l // ?g0 ?g'0 ?oppr0 //.
by rewrite mulr0 mulr_ge0 ?ler0n ?addr_ge0 ?norm2_ge0.
Qed.

Lemma sends_one nu w g : 0 <= nu -> norm2 w = 1 -> dot g w = 0 -> sends nu (wedge g w) w g (fun=> 0) (fun=> 0).
Proof.
move=> nu0 unit normal; split=> [c c' | c | c |]; first by rewrite /wedge /outer /=; ring.
- by rewrite wedge_times unit normal; ring.
- by rewrite /times dot0r ?oppr0.
rewrite dot_wedge unit normal (@dot0l _ _ (fun=> 0)) //.
by apply: le_by (mulr_ge0 (addr_ge0 nu0 nu0) (norm2_ge0 g)) _; ring.
Qed.

(* The sum and the difference of two unit vectors are orthogonal, and each takes one wedge. *)
Lemma sends_two nu w g w' g' : nu < 1 -> `|dot w w'| <= nu -> norm2 w = 1 -> norm2 w' = 1 ->
  dot g w = 0 -> dot g' w' = 0 -> dot g w' = dot g' w -> exists M, sends nu M w g w' g'.
Proof.
move=> nu1 apart unit unit' normal normal' same; set t := dot w w' in apart; set k := dot g' w in same.
have [plus minus] : 1 - nu <= 1 + t /\ 1 - nu <= 1 - t.
  by move: apart; rewrite ler_norml !ler_add2l ler_opp2 => /andP.
have room : 0 < 1 - nu by rewrite subr_gt0.
have [plus0 minus0] := (lt_le_trans room plus, lt_le_trans room minus).
have nonzero := (lt0r_neq0 plus0, lt0r_neq0 minus0).
pose x c := g c - g' c; pose y c := g c + g' c; pose e c := w c + w' c; pose f c := w c - w' c.
pose x' c := x c + k / (1 - t) * f c.
have known := (unit, unit', normal, normal', same, dotC w' w, dotC w g, dotC w' g, dotC w g', dotC w' g', dotC g' g).
exists (fun p => (2%:R * (1 + t))^-1 * wedge x' e p + (2%:R * (1 - t))^-1 * wedge y f p).
split=> [c c' | c | c |]; first by rewrite /wedge /outer /=; ring.
1,2: rewrite /times dotDl !dotZl -!/(times _ _ _) !wedge_times !dotE !known -/t -/k /x' /x /y /e /f.
1,2: by field; rewrite !nonzero.
have weaken (z : C -> R) s : 1 - nu <= s -> 0 <= norm2 z * (1 - (1 - nu) / s).
  by move=> le; rewrite mulr_ge0 ?norm2_ge0 // subr_ge0 ler_pdivr_mulr ?mul1r // (lt_le_trans room).
have spare : 0 <= (1 - nu) * (2%:R * k ^+ 2 / (1 + t) / (1 - t)).
  by rewrite mulr_ge0 ?divr_ge0 ?(ltW room) ?(ltW plus0) ?(ltW minus0) // mulr_ge0 ?ler0n ?sqr_ge0.
apply: le_by (addr_ge0 (addr_ge0 (weaken x _ plus) (weaken y _ minus)) spare) _.
rewrite [in LHS](dotDl (fun p => _ * wedge x' e p)) !(dotDr (fun p => _ * wedge x' e p)) !dotZl !dotZr !dot_wedge.
by rewrite !dotE !known -/t -/k; field; rewrite !nonzero.
Qed.
End Antisymmetric.

Section Repair.
Variables (R : rcfType) (B C I : finType) (v : I -> B -> R) (w : I -> C -> R) (D : I -> B * C -> R) (s2 nu : R).
Hypotheses (unit_v : forall i, norm2 (v i) = 1) (unit_w : forall i, norm2 (w i) = 1).
Hypotheses (s2_range : 0 < s2 <= 1) (v_margin : forall g, s2 * norm2 g <= norm2 (combine g v)).
Hypotheses (nu_range : 0 <= nu < 1) (w_apart : forall i j, i != j -> `|dot (w i) (w j)| <= nu).

(* [image j y] is the transpose of the matrix D_j, times y. *)
Let image j (y : B -> R) := combine y (fun b c => D j (b, c)).
Hypothesis D_w : forall j y, dot (D j) (outer y (w j)) = 0.
Hypothesis D_v : forall j z, dot (D j) (outer (v j) z) = 0.
Hypothesis D_symmetric : forall i j, dot (D j) (outer (v i) (w i)) = dot (D i) (outer (v j) (w j)).

Lemma dot_image j y z : dot (image j y) z = dot (D j) (outer y z).
Proof.
rewrite dot_combinel [RHS]sum_pair; apply: eq_bigr => b _; rewrite mulr_sumr; apply: eq_bigr => c _.
by rewrite /outer /=; ring.
Qed.

(* In place of a basis that extends the v, take the v and all the unit vectors. *)
Let K := [finType of I + B].
Let frame (k : K) : B -> R := match k with inl i => v i | inr b => fun b' => (b == b')%:R end.

Lemma dual_frame : exists dual : K -> B -> R,
  [/\ forall k j, dot (dual k) (v j) = (inl j == k)%:R, forall b b', \sum_k dual k b * frame k b' = (b == b')%:R
    & forall y, s2 * norm2 (fun k => dot (dual k) y) <= norm2 y].
Proof.
have /fin_all_exists [g normal] b := project v (frame (inr b)); have /andP[s0 s1] := s2_range.
pose rest b b' := frame (inr b) b' - combine (g b) v b'.
pose dual (k : K) b := match k with inl i => g b i | inr b' => rest b b' end.
have total b b' : \sum_k dual k b * frame k b' = (b == b')%:R.
  rewrite big_sumType /=; under [X in _ + X]eq_bigr do rewrite mulrC eq_sym.
  by rewrite sum_delta addrC subrK.
pose along y i := dot (dual (inl i)) y; pose across y b := dot (dual (inr b)) y.
have parts y b : y b = combine (along y) v b + across y b.
  rewrite /combine; under eq_bigr do rewrite mulrC -dotZl; rewrite -dot_suml -dotDl -(sum_delta y b).
  by apply: eq_dotl => b'; rewrite /= /rest /= eq_sym; under eq_bigr do rewrite mulrC; rewrite addrC subrK.
have orthogonal h y : dot (combine h v) (across y) = 0.
  rewrite dot_combinel big1 // => i _; rewrite (@eq_dotr _ _ (combine y rest)) => [|b]; last exact: dotC.
  by rewrite dot_combiner big1 ?mulr0 // => b _; rewrite normal mulr0.
have bound h (z : B -> R) : s2 * (norm2 h + norm2 z) <= norm2 (combine h v) + norm2 z.
  by rewrite mulrDr ler_add // ler_pimull ?norm2_ge0.
have pythagoras h y : norm2 (fun b => combine h v b + across y b) = norm2 (combine h v) + norm2 (across y).
  by rewrite dotDl !dotDr (dotC (across y) (combine h v)) orthogonal addr0 add0r.
exists dual; split=> // [k j | y]; last first.
  by rewrite (eq_dot (parts y) (parts y)) pythagoras [norm2 (fun k => _)]big_sumType; apply: bound.
pose h i := along (v j) i - (j == i)%:R; have : s2 * (norm2 h + norm2 (across (v j))) <= 0.
  apply: le_trans (bound _ _) _; rewrite -pythagoras dot0l // => b.
  by rewrite [combine _ _ _](dotDl _ _ (v^~ b)) dotNl addrAC -[X in X - _]parts /dot sum_delta subrr.
rewrite pmulr_rle0 // => zero; case: k => [i | b].
  by apply: subr0_eq; apply: (@norm2_vanishes _ _ h); apply: le_trans zero; rewrite ler_addl norm2_ge0.
by apply: (@norm2_vanishes _ _ (across (v j))); apply: le_trans zero; rewrite ler_addr norm2_ge0.
Qed.

Let w' (l : K) := if l is inl j then w j else fun=> 0.
Let G (k l : K) := if l is inl j then image j (frame k) else fun=> 0.

Lemma image_own j c : image j (v j) c = 0.
Proof. by apply: norm2_vanishes; rewrite dot_image D_v. Qed.

Lemma blocks k l : exists M, sends nu M (w' l) (G k l) (w' k) (G l k).
Proof.
have /andP[nu0 nu1] := nu_range; have normal j y : dot (image j y) (w j) = 0 by rewrite dot_image D_w.
case: k l => [i | b] [j | b'] /=.
- have [-> | ne] := eqVneq j i; first by eexists; apply: sends_nothing; apply: image_own.
  by apply: sends_two; rewrite ?w_apart // !dot_image.
- by eexists; apply/sends_swapped/sends_one.
- by eexists; apply: sends_one.
by eexists; apply: sends_nothing.
Qed.

Lemma images_le : \sum_k \sum_l norm2 (G k l) <= #|I|%:R * frobenius2 D.
Proof.
rewrite exchange_big big_sumType /= [X in _ + X]big1 ?addr0 => [|b _]; last by rewrite dot0l ?big1.
rewrite mulr_sumr; apply: ler_sum => j _; rewrite big_sumType /= mulr_natl -sumr_const.
rewrite (bigD1 j) //= [X in _ <= X](bigD1 j) //= (dot0l _ (image_own j)) add0r addrC ler_add //.
  by rewrite [norm2 (D j)]sum_pair; apply: ler_sum => b _; apply: ler_sum => c _; rewrite /image /combine sum_delta.
apply: ler_sum => i _; apply: le_trans (combine_le _ _) _.
by rewrite unit_v mulr1 [norm2 (D j)]sum_pair.
Qed.

Theorem repair : exists Z,
  [/\ null Z, forall j p, dot (Z p) (outer (v j) (w j)) = D j p
    & forall y, (1 - nu) * s2 ^+ 2 * form Z y ^+ 2 <= 4%:R * #|I|%:R * frobenius2 D * norm2 y ^+ 2].
Proof.
have [dual [biorthogonal total short]] := dual_frame; have /andP[s0 _] := s2_range; have /andP[_ nu1] := nu_range.
have /fin_all_exists [M solved] (e : K * K) := blocks e.1 e.2.
pose N (p p' : B * C) := \sum_e dual e.1 p.1 * dual e.2 p'.1 * M e (p.2, p'.2).
have anti p p' : crossed N p p' = - N p p'.
  by rewrite -sumrN; apply: eq_bigr => e _ /=; case: (solved e) => -> _ _ _; rewrite mulrN.
have back j b c : \sum_k dual k b * G k (inl j) c = D j (b, c).
  rewrite -(sum_delta (fun b' => D j (b', c)) b); under eq_bigr do rewrite mulr_sumr; rewrite exchange_big.
  by apply: eq_bigr => b' _; rewrite -total mulr_suml; apply: eq_bigr => k _; rewrite mulrA.
have forward j p : dot (N p) (outer (v j) (w j)) = D j p.
  case: p => b c; rewrite -back dot_suml sum_pair; apply: eq_bigr => k _ /=.
  under eq_bigr => l _ do rewrite (dot_outer (fun b' => dual k b * dual l b') _ (fun c' => M (k, l) (c, c'))) dotZl biorthogonal mulrAC mulrC.
  by rewrite sum_delta; case: (solved (k, inl j)) => _ /(_ c) /= <-.
have backward j p : dot (N^~ p) (outer (v j) (w j)) = D j p.
  case: p => b c; rewrite -back dot_suml sum_pair exchange_big; apply: eq_bigr => l _ /=.
  transitivity (\sum_k (inl j == k)%:R * - (dual l b * times (M (k, l)) (w j) c)).
    apply: eq_bigr => k _; rewrite -biorthogonal -mulNr -dotZl -dot_outer; apply: eq_dotl => -[b' c'].
    by case: (solved (k, l)) => -> _ _ _; rewrite /outer /=; ring.
  by rewrite sum_delta; case: (solved (inl j, l)) => _ _ -> _; rewrite mulrN opprK.
exists (fun p p' => 2%:R^-1 * (N p p' + N p' p)); split=> [| j p | y].
- split=> p p'; first by rewrite addrC.
  by rewrite /crossed -[N (p.1, _) _]/(crossed N p p') -[N (p'.1, _) _]/(crossed N p' p) !anti; ring.
- by rewrite dotZl dotDl forward backward; field.
pose part (e : K * C) := dot (dual e.1) (fun b => y (b, e.2)).
pose left (e : K * K * (C * C)) := M e.1 e.2; pose right (e : K * K * (C * C)) := part (e.1.1, e.2.1) * part (e.1.2, e.2.2).
have -> : form (fun p p' => 2%:R^-1 * (N p p' + N p' p)) y = dot left right.
  rewrite formZ formD (form_transposed N) [LHS](_ : _ = form N y); last by field.
  rewrite formE [RHS]sum_pair; under eq_bigr do (under eq_bigr do rewrite mulr_suml; rewrite exchange_big).
  rewrite exchange_big; apply: eq_bigr => e _; rewrite [LHS]sum_pair [RHS]sum_pair exchange_big; apply: eq_bigr => c _ /=.
  under eq_bigr do rewrite sum_pair exchange_big; rewrite exchange_big; apply: eq_bigr => c' _ /=.
  rewrite /right sum_product mulr_sumr; apply: eq_bigr => b _; rewrite mulr_sumr; apply: eq_bigr => b' _.
  by rewrite /left /=; ring.
have left_le : (1 - nu) * norm2 left <= 4%:R * #|I|%:R * frobenius2 D.
  apply: (@le_trans _ _ (\sum_e 2%:R * (norm2 (G e.1 e.2) + norm2 (G e.2 e.1)))).
    by rewrite [norm2 left]sum_pair mulr_sumr; apply: ler_sum => e _; case: (solved e).
  rewrite -mulr_sumr big_split /= !sum_pair [X in _ + X]exchange_big /=.
  have := images_le; rewrite -subr_ge0; set images := \sum_k _ => spare.
  by apply: le_by (mulr_ge0 (ler0n _ 4) spare) _; move: #|I|%:R => r; ring.
have right_le : s2 ^+ 2 * norm2 right <= norm2 y ^+ 2.
  have -> : norm2 right = norm2 part ^+ 2.
    rewrite expr2 -dot_outer.
    rewrite /dot (reindex (fun e : K * C * (K * C) => (e.1.1, e.2.1, (e.1.2, e.2.2)))).
      by apply: eq_bigr => -[[? ?] [? ?]].
    by exists (fun e => (e.1.1, e.2.1, (e.1.2, e.2.2))) => -[[? ?] [? ?]].
  rewrite -exprMn ler_sqr ?nnegrE ?mulr_ge0 ?norm2_ge0 ?(ltW s0) //.
  rewrite [norm2 part]sum_pair [norm2 y]sum_pair exchange_big [X in _ <= X]exchange_big mulr_sumr.
  by apply: ler_sum => c _; apply: (short (fun b => y (b, c))).
have [room square] : 0 <= 1 - nu /\ 0 <= s2 ^+ 2 by rewrite subr_ge0 sqr_ge0 ltW.
apply: le_trans (ler_pmul _ _ left_le right_le); rewrite ?(mulr_ge0 _ (norm2_ge0 _)) //.
by rewrite [X in _ <= X]mulrACA ler_wpmul2l ?cauchy_schwarz // mulr_ge0.
Qed.
End Repair.
